"""What the call that finally ran teaches."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from penchant import validate
from penchant.engine.deciding.decision import Basis, Decision
from penchant.evidence import Call, Source
from penchant.tools import Line, Tool, lines_of


def final_call(
    tool: Tool, decision: Decision, arguments: Mapping[str, Any], allowed: Mapping[str, Any], at: datetime
) -> Call:
    """The record of what ran, with the source of each value and what the rules ``allowed`` it to be."""
    request, final = decision._request, tool.flatten(arguments)
    proposed = tool.flatten(decision.arguments) | tool.flatten(decision.best_guess or {})
    sources = {path: _source(tool, decision, path, value, proposed) for path, value in final.items()}
    offered = {p: v for p, v in proposed.items() if p in final and decision.sources.get(p) is not Basis.USER}
    waived = dict.fromkeys(path for path in request.skipped if path not in final)
    in_lines, replaced = _line_sources(tool, decision, final)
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
        sources={path: source for path, source in sources.items() if source is not Source.USER} | in_lines,
        offered=offered | waived | replaced,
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


def _line_sources(
    tool: Tool, decision: Decision, final: Mapping[str, Any]
) -> tuple[dict[str, Source], dict[str, Any]]:
    """The source of each value in the lines that ran, and the values that were corrected, by place."""
    sources, replaced = dict[str, Source](), dict[str, Any]()
    proposed = list(lines_of(tool, tool.flatten(decision.arguments)))
    for line, before in _paired(list(lines_of(tool, final)), proposed):
        for name in line.given:
            place, read = line.place(name), line.arguments[name].domain.read
            sources[place] = Source.USER
            if before is None or name not in before.given:
                continue
            basis = decision.sources.get(before.place(name), decision.sources.get(line.array))
            if basis is Basis.USER:
                continue
            if read(line.fields[name]) == read(before.fields[name]):
                sources[place] = Source.ENGINE if basis is Basis.PREFERENCE else Source.AGENT
            else:
                sources[place], replaced[place] = Source.CORRECTED, before.fields[name]
    return sources, replaced


def _paired(final: list[Line], proposed: list[Line]) -> Iterator[tuple[Line, Line | None]]:
    """Each line that ran with the proposed one that it came from, if any. The most alike are paired first."""
    pairs = [(line, old) for line in final for old in proposed if line.array == old.array]
    pairs.sort(key=lambda pair: (-_likeness(*pair), abs(pair[0].number - pair[1].number)))
    for line, old in pairs:
        if line in final and old in proposed and (_likeness(line, old) or line.number == old.number):
            final, proposed = [n for n in final if n is not line], [n for n in proposed if n is not old]
            yield line, old
    yield from ((line, None) for line in final)


def _likeness(line: Line, other: Line) -> int:
    """How many values two lines share. An open text, such as a name, says more than a choice from a list."""
    shared = (name for name in line.given if line.fields[name] == other.fields.get(name))
    return sum(2 if line.arguments[name].domain.is_text else 1 for name in shared)


def is_same(tool: Tool, path: str, value: Any, other: Any) -> bool:
    """Are two values of an argument the same choice, however they are spelled?"""
    if value == other or path not in tool.arguments:
        return bool(value == other)
    domain = tool.arguments[path].domain
    tidy = domain.read(value)
    return tidy is not None and tidy == domain.read(other)
