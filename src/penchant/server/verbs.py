"""The engine's methods as routes. A body's fields are read off the method's own signature."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, create_model

from penchant.engine import Engine, returned_decision
from penchant.evidence import Record, Rule, to_dict
from penchant.server import shapes
from penchant.server.access import need_admin
from penchant.server.shapes import Messages, Name, Object

# Each verb, with the shape of its result.
RESULTS: dict[str, Any] = {
    **dict.fromkeys(("observe", "tell", "require", "deny", "feedback", "word"), str),
    **dict.fromkeys(("accept", "retract"), None),
    **dict.fromkeys(("decide", "complete", "reply"), shapes.Decision),
    **dict.fromkeys(("ingest", "export", "timeline"), list[Object]),
    **dict.fromkeys(("hypotheses", "reflect", "factors", "precedents"), list[Object]),
    **dict.fromkeys(("profile", "import_log"), Object),
    "check": shapes.Verdict,
    "belief": shapes.Belief,
    "forget": int,
}
FOR_ADMINS = ("import_log", "export", "forget")

# Where JSON holds less than Python does. A log is a list here, so no body can name a file.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("at", "expires"), str | None),
    **dict.fromkeys(("arguments", "suggested", "context", "options", "given"), Object | None),
    **dict.fromkeys(("messages", "memories"), Messages | None),
    "user": Name | None,
    "session": Name | None,
    "decision": shapes.Decision,
    "log": list[Object],
}


def body_of(verb: str) -> type[BaseModel]:
    parameters = list(inspect.signature(getattr(Engine, verb)).parameters.values())[1:]
    fields: dict[str, Any] = {
        p.name: (_TYPES.get(p.name, p.annotation), ... if p.default is p.empty else _plain_default(p.default))
        for p in parameters
        if not p.name.startswith("on_")
    }
    return create_model(f"{verb.title().replace('_', '')}Body", __base__=shapes.Body, **fields)


def _plain_default(default: Any) -> Any:
    return None if default is ... else default


def call(engine: Engine, verb: str, body: BaseModel, is_admin: bool) -> Any:
    """Call one method with the fields that the body has, and give its result's JSON form."""
    arguments = body.model_dump(include=body.model_fields_set)
    if verb in FOR_ADMINS:
        need_admin(is_admin, verb)
    if verb == "retract" and _is_rule(engine, arguments["user"], arguments["id"]):
        need_admin(is_admin, "No item of evidence has this id. Lifting a rule")
    if "decision" in arguments:
        arguments["decision"] = returned_decision(engine, arguments["decision"])
    method: Callable[..., Any] = getattr(engine, verb)
    result = method(**arguments)
    if verb == "timeline":
        return [
            {"at": at.isoformat(), "value": value, "belief": held.to_dict()}
            for at, value, held in result.steps
        ]
    return as_json(result)


def _is_rule(engine: Engine, user: Name | None, id: str) -> bool:
    """Is it a rule's id? An unknown one counts too, since a rule could arrive under it at any moment."""
    records = engine.store.read(None if user is None else str(user)).records
    return next((isinstance(record, Rule) for record in records if record.id == id), True)


def as_json(result: Any) -> Any:
    if isinstance(result, list):
        return list(map(as_json, result))
    if isinstance(result, Record):
        return to_dict(result)
    return result.to_dict() if hasattr(result, "to_dict") else result
