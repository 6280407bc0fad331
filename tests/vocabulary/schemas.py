"""Short ways to write the tools that the tests of roles and links need."""

import json

from penchant.tools import load_tools


def tool(name, description="", /, **properties):
    """A definition. An argument is a schema, a type's name or a list of values."""
    schemas = {
        key: {"type": given}
        if isinstance(given, str)
        else {"enum": given}
        if isinstance(given, list)
        else given
        for key, given in properties.items()
    }
    return {"name": name, "description": description, "parameters": {"type": "object", "properties": schemas}}


def single(tool_name, argument, schema, description=""):
    """A catalogue of one tool with one argument."""
    definition = tool(tool_name, **{argument: schema})
    if description:
        properties = definition["parameters"]["properties"]
        properties[argument] = {**properties[argument], "description": description}
    return load_tools([definition])


def github(data):
    return load_tools(data / "schemas/mcp/github_tools.json")


def bfcl(data):
    """The first definition of each name."""
    definitions = {}
    for line in (data / "schemas/bfcl/live_simple.jsonl").read_text(encoding="utf-8").splitlines():
        for definition in json.loads(line)["function"]:
            definitions.setdefault(definition["name"], definition)
    return load_tools(list(definitions.values()))
