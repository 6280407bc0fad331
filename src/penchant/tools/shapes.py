"""Reading tool definitions in each provider's shape."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.tools.catalogue import MAX_ARGUMENTS, Catalogue, Tool
from penchant.tools.normalise import normalise
from penchant.tools.references import ONE
from penchant.validate import MAX_NAME

MAX_TOOLS = 20_000
MAX_WRAPPERS = 8

SCHEMAS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
WRAPPERS = ("function", "tools", "functions", "function_declarations", "functionDeclarations", "result")
_FRAMEWORKS = {"langchain_core.": "langchain", "agents.tool.": "openai_agents", "pydantic_ai.": "pydantic_ai"}
# How the names of the providers' own tools begin. Any other kind is skipped too, but with a warning.
_HOSTED = (
    *("web_search", "file_search", "code_interpreter", "computer", "image_generation", "mcp", "tool_search"),
    *("local_shell", "shell", "apply_patch"),
    *("google", "code_execution", "codeExecution", "url_context", "urlContext"),
)


def load_tools(source: Any) -> Catalogue:
    """A catalogue from a list of tools, or from a JSON or YAML file that holds one.

    A tool is an OpenAI, Anthropic, Gemini or MCP definition, a typed function or a pydantic model.
    """
    if isinstance(source, Catalogue):
        return source
    if isinstance(source, str) and source.lstrip().startswith(("[", "{")) and not os.path.exists(source):
        raise InvalidInput("tools must be a list or a file's path. Parse JSON text with json.loads first.")
    if not isinstance(source, str | os.PathLike):
        return _catalogue(source)
    from penchant.tools.documents import read_documents

    documents = read_documents(source)
    try:
        return _catalogue(documents)
    except InvalidInput as error:
        raise InvalidInput(f"{os.fspath(source)}: {error}") from None


def _catalogue(source: Any) -> Catalogue:
    tools: list[Tool] = []
    unknown_kinds: list[str] = []
    for definition in _definitions(source, 0):
        if isinstance(definition, str):
            if not definition.startswith(_HOSTED):
                unknown_kinds.append(definition)
            continue
        if len(tools) == MAX_TOOLS:
            raise InvalidInput(f"There are more tools than the limit of {MAX_TOOLS:,}.")
        tools.append(definition if isinstance(definition, Tool) else _tool(definition, len(tools) + 1))
    if unknown_kinds and not tools:
        raise InvalidInput(
            f"No tool has a name and a schema. There are only entries such as {brief(unknown_kinds[0])}."
        )
    for kind in dict.fromkeys(unknown_kinds):
        logging.getLogger("penchant").warning(
            "A tool of the kind %s has no schema, and is skipped.", brief(kind)
        )
    return Catalogue(tools)


def _definitions(item: Any, depth: int) -> Iterator[Tool | Mapping[str, Any] | str]:
    """Yield the definitions inside any lists and wrappers. Of a tool that has none, yield its kind."""
    if depth > MAX_WRAPPERS:
        raise InvalidInput(f"The list of tools is nested more than {MAX_WRAPPERS} levels deep.")
    if isinstance(item, Tool):
        yield item
    elif isinstance(item, Catalogue):
        yield from item.values()
    elif isinstance(item, Mapping):
        wrapper = _wrapper_key(item)
        if wrapper:
            yield from _definitions(item[wrapper], depth + 1)
        elif isinstance(item.get("toolSpec"), Mapping):  # Bedrock's.
            spec = item["toolSpec"]
            schema = spec.get("inputSchema")
            yield {**spec, "inputSchema": schema.get("json") if isinstance(schema, Mapping) else schema}
        else:
            yield _other_kind(item) or item
    else:
        yield from _object_definitions(item, depth)


def _wrapper_key(item: Mapping[str, Any]) -> str | None:
    """Find the key under which a mapping holds definitions. One that has a schema is itself a definition."""
    if any(item.get(key) is not None for key in SCHEMAS):
        return None
    return next((key for key in WRAPPERS if item.get(key) is not None), None)


def _object_definitions(item: Any, depth: int) -> Iterator[Tool | Mapping[str, Any] | str]:
    """Yield the definitions of an SDK's object, a function, a pydantic model or a list."""
    integration = _integration_for(item)
    if integration:
        raise InvalidInput(
            f"A {type(item).__name__} is a framework's own object. Pass Engine(definitions(tools)), "
            f"with definitions from penchant.integrations.{integration}."
        )
    if hasattr(item, "model_dump") and not isinstance(item, type):  # An SDK's own object.
        yield from _definitions(_dump(item), depth + 1)
    elif callable(item):
        from penchant.tools.functions import definition_of

        yield definition_of(item)
    elif isinstance(item, Iterable) and not isinstance(item, str | bytes):
        for element in item:
            yield from _definitions(element, depth + 1)
    else:
        raise InvalidInput(
            f"Expected a tool's definition, a function or a pydantic model, not {brief(item)}."
        )


def _integration_for(item: Any) -> str | None:
    """Name the integration for a framework's own object. Its class tells, so no framework is imported."""
    modules = [f"{cls.__module__}." for cls in type(item).__mro__]
    return next(
        (name for root, name in _FRAMEWORKS.items() if any(m.startswith(root) for m in modules)), None
    )


def _dump(model: Any) -> Any:
    try:
        return model.model_dump(mode="json", by_alias=True, exclude_none=True)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"A {type(model).__name__} cannot be read as a tool's definition.") from error


def _other_kind(definition: Mapping[str, Any]) -> str | None:
    """The kind of a hosted or custom tool, which has no arguments to fill. ``None`` for a function."""
    if any(key in definition for key in (*SCHEMAS, "properties")):
        return None
    kind = definition.get("type")
    if isinstance(kind, str):
        # Anthropic's dated tools, such as bash_20250124, have names and can be denied.
        is_function = kind == "function" or ("name" in definition and kind[-8:].isdecimal())
        return None if is_function else kind
    settings = [value for value in definition.values() if isinstance(value, Mapping)]  # Gemini's.
    is_switch = len(settings) == len(definition) and not any(s.keys() & {"name", *SCHEMAS} for s in settings)
    return str(next(iter(definition))) if definition and is_switch else None


def _tool(definition: Mapping[str, Any], number: int) -> Tool:
    name, description = _name(definition, number), definition.get("description") or ""
    if not isinstance(description, str):
        raise InvalidInput(f"Tool {name!r}: the description must be a string.")
    annotations = definition.get("annotations") or {}
    if not isinstance(annotations, Mapping):
        raise InvalidInput(f"Tool {name!r}: the annotations must be an object.")
    schema = normalise(_schema(definition, name), name)
    if len(schema.get("properties", ())) > MAX_ARGUMENTS:
        raise InvalidInput(f"Tool {name!r} has more arguments than the limit of {MAX_ARGUMENTS:,}.")
    return Tool(name, description, schema, {k: v for k, v in annotations.items() if v is not None})


def _name(definition: Mapping[str, Any], number: int) -> str:
    name = definition.get("name")
    if not isinstance(name, str) or not name.strip():
        keys = ", ".join(brief(key, 30) for key in list(definition)[:8]) or "none"
        raise InvalidInput(f"Tool number {number} needs a name that is a string. Its keys: {keys}.")
    if len(name) > MAX_NAME or not name.isprintable():
        raise InvalidInput(f"The name {brief(name)} must be at most {MAX_NAME} printable characters.")
    return name


def _schema(definition: Mapping[str, Any], name: str) -> Any:
    """Find the schema. Arguments in the wrong place are refused, or the tool would seem to take none."""
    schema = next((definition[key] for key in SCHEMAS if definition.get(key) is not None), None)
    if schema is None:
        for key, value in definition.items():
            if _is_misplaced_schema(key, value):
                raise InvalidInput(f"Tool {name!r} has its schema under {key!r}. Did you mean 'parameters'?")
        return {"type": "object"}
    if isinstance(schema, Mapping) and schema and all(_is_argument(*entry) for entry in schema.items()):
        raise InvalidInput(f"Tool {name!r}: the arguments belong under 'properties' in its schema.")
    return schema


def _is_misplaced_schema(key: object, value: object) -> bool:
    if "output" in str(key).lower() or "response" in str(key):
        return False
    return key == "properties" or (isinstance(value, Mapping) and "properties" in value)


def _is_argument(key: object, value: object) -> bool:
    """Does an entry at the top of a schema look like an argument, and not like a keyword?"""
    is_keyword = key in (*ONE, "const", "default")
    return not is_keyword and isinstance(value, Mapping) and isinstance(value.get("type"), str)
