"""The judgement set's tools, and shorthand for scripted models."""

import json
from importlib.resources import files

from penchant.evidence import Rule

TOOLS = json.loads(files("penchant.experiments").joinpath("judgement.json").read_bytes())["tools"]


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def called(name, arguments, id="c1"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": id, "type": "function", "function": function}],
    }


def item(quote, about, value, attitude="prefer", whose="user", scope="standing", when=""):
    return {"quote": quote, "about": about, "value": value, "attitude": attitude} | {
        "whose": whose,
        "scope": scope,
        "when": when,
    }


def sent(request):
    """The data of a request to a scripted model."""
    return json.loads(request.messages[-1]["content"])


def gist(records):
    return [r.expression if isinstance(r, Rule) else (r.argument, r.value, r.stance.value) for r in records]
