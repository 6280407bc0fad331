"""What the call that finally ran teaches."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from penchant import validate
from penchant.engine.deciding.decision import Basis, Decision
from penchant.evidence import Call, Source
from penchant.tools import Tool


def final_call(
    tool: Tool, decision: Decision, arguments: Mapping[str, Any], allowed: Mapping[str, Any], at: datetime
) -> Call:
    """The record of what ran, with the source of each value and what the rules ``allowed`` it to be."""
    request, final = decision._request, tool.flatten(arguments)
    proposed = tool.flatten(decision.arguments) | tool.flatten(decision.best_guess or {})
    sources = {path: _source(tool, decision, path, value, proposed) for path, value in final.items()}
    offered = {p: v for p, v in proposed.items() if p in final and decision.sources.get(p) is not Basis.USER}
    waived = dict.fromkeys(path for path in request.skipped if path not in final)
    return Call(
        id=f"feedback-{decision.id}",
        user=request.user,
        at=at.astimezone(UTC),
        utc_offset=validate.utc_offset(at),
        options={path: offer for path, offer in request.options.items() if path in final},
        tool=tool.name,
        arguments=arguments,
        session=request.session,
        context=request.context,
        sources={path: source for path, source in sources.items() if source is not Source.USER},
        offered=offered | waived,
        allowed={
            path: list(values) for path, values in {**allowed, **decision.allowed}.items() if path in final
        },
    )


def _source(tool: Tool, decision: Decision, path: str, value: Any, proposed: Mapping[str, Any]) -> Source:
    basis = decision.sources.get(path)
    if path in proposed and is_same(tool, path, value, proposed[path]):
        if basis is Basis.USER:  # An answer was recorded when it was given.
            return Source.AGENT if path in decision._request.answered else Source.USER
        # A best guess that ran unchanged may never have been shown to the user.
        return Source.ENGINE if basis in (Basis.PREFERENCE, None) else Source.AGENT
    return Source.USER if basis in (Basis.USER, None) else Source.CORRECTED


def is_same(tool: Tool, path: str, value: Any, other: Any) -> bool:
    """Are two values of an argument the same choice, however they are spelled?"""
    if value == other or path not in tool.arguments:
        return bool(value == other)
    domain = tool.arguments[path].domain
    tidy = domain.read(value)
    return tidy is not None and tidy == domain.read(other)
