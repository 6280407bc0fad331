"""A question as an elicitation form, and the filled form as an answer."""

import re
from collections.abc import Mapping
from typing import Any

from penchant.engine.states import Strategy
from penchant.integrations.mcp.wire import Message, member
from penchant.integrations.ruling import Ruling
from penchant.language import spaced
from penchant.tools import Argument

MULTI_SELECT = "2025-11-25"  # The first version of the protocol whose forms hold arrays and defaults.
_SECRETS = re.compile(
    r"\b(?:pass(?:word|code|phrase)|secret|api ?key|token|credential|pin|otp|cv[vc]|card number)s?\b"
)


def takes_forms(capabilities: Mapping[str, Any]) -> bool:
    """An empty capability means forms; a client may also offer links alone."""
    modes = capabilities.get("elicitation")
    return isinstance(modes, dict) and ("form" in modes or "url" not in modes)


def form(ruling: Ruling, version: str) -> Message | None:
    """The parameters of ``elicitation/create``, or ``None`` if a form may not or cannot hold the answer."""
    question, decision, case = ruling.question, ruling.decision, ruling._case
    if question is None or decision is None or case is None:
        return None
    argument = case.tool.arguments.get(question.argument)
    if argument is None or argument.domain.type == "opaque" or _is_secret(argument):
        return None
    domain, rich = argument.domain, version >= MULTI_SELECT
    field: Message = {"type": domain.type}
    if domain.values and (domain.type != "boolean" or domain.many):
        # Every allowed value is listed, not just the likely ones, so that the user can always say no.
        allowed = decision.allowed.get(argument.path) or domain.values
        field = {
            "type": "string",
            "enum": [str(value) for value in sorted(allowed, key=lambda v: v not in question.options)],
        }
    if domain.many and rich and "enum" in field:
        field = {"type": "array", "items": field}
    elif domain.many:
        field = {"type": "string", "description": "Separate the values with commas."}
    elif rich and question.strategy is Strategy.CONFIRM:
        field["default"] = str(question.options[0]) if "enum" in field else question.options[0]
    field["title"] = spaced(argument.path)
    schema = {"type": "object", "properties": {argument.path: field}, "required": [argument.path]}
    return {"message": question.text, "requestedSchema": schema} | ({"mode": "form"} if rich else {})


def filled(ruling: Ruling, response: Mapping[str, Any]) -> Any:
    """The value in an accepted form."""
    if ruling.question is None or ruling._case is None:
        return None
    value = member(response, "content").get(path := ruling.question.argument)
    if isinstance(value, str) and ruling._case.tool.arguments[path].domain.many:
        return [part.strip() for part in value.split(",") if part.strip()]
    return None if value == "" else value


def _is_secret(argument: Argument) -> bool:
    """The protocol forbids asking for these in a form."""
    return bool(argument.schema.get("writeOnly") or _SECRETS.search(spaced(argument.path)))
