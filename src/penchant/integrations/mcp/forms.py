"""A question as an elicitation form, and the filled form as an answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from penchant.engine import Question, Strategy
from penchant.engine.gate import Ruling
from penchant.integrations.mcp.wire import Message, member
from penchant.language import spaced
from penchant.tools import Argument, Flag
from penchant.vocabulary import is_secret

MULTI_SELECT = "2025-11-25"  # The first version of the protocol whose forms hold arrays and defaults.


def takes_forms(capabilities: Mapping[str, Any]) -> bool:
    """Can the client show a form? An empty capability means that it can; some offer only links."""
    modes = capabilities.get("elicitation")
    return isinstance(modes, dict) and ("form" in modes or "url" not in modes)


def form(ruling: Ruling, version: str) -> Message | None:
    """The parameters of ``elicitation/create``, or ``None`` if a form may not or cannot hold the answer."""
    question, decision, argument = ruling.question, ruling.decision, ruling.asked
    if question is None or decision is None:
        return None
    # A form holds only plain values, and the protocol forbids one that asks for a secret.
    if argument is None or not argument.domain.is_countable or is_secret(argument):
        return None
    rich = version >= MULTI_SELECT
    field = _field(argument, question, decision.allowed.get(argument.path), rich)
    field["title"] = spaced(argument.path)
    schema = {"type": "object", "properties": {argument.path: field}, "required": [argument.path]}
    return {"message": question.text, "requestedSchema": schema} | ({"mode": "form"} if rich else {})


def _field(argument: Argument, question: Question, allowed: Sequence[Any] | None, rich: bool) -> Message:
    """The form's one field. Only a ``rich`` form has defaults and lists with several choices."""
    domain = argument.domain
    if domain.many and not (rich and domain.is_closed):
        return {"type": "string", "description": "Separate the values with commas."}
    field: Message = {"type": domain.type}
    if domain.values and not isinstance(domain, Flag):
        # Every allowed value is listed, not just the likely ones, so that the user can always say no.
        likely_first = sorted(allowed or domain.values, key=lambda value: value not in question.options)
        field = {"type": "string", "enum": list(map(str, likely_first))}
    if domain.many:
        return {"type": "array", "items": field}
    if rich and question.strategy is Strategy.CONFIRM:
        field["default"] = str(question.options[0]) if "enum" in field else question.options[0]
    return field


def filled(ruling: Ruling, response: Mapping[str, Any]) -> Any:
    """The value in an accepted form."""
    if ruling.asked is None:
        return None
    value = member(response, "content").get(ruling.asked.path)
    if isinstance(value, str) and ruling.asked.domain.many:
        return [part.strip() for part in value.split(",") if part.strip()]
    return None if value == "" else value
