"""From mentions to whose each value of a call is. The gate, ``complete`` and ``ingest`` all ask here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from penchant.engine.deciding.decision import Request
from penchant.evidence import Role, Turn
from penchant.language import LOOSE, SURE, TAKEN, Interpretation, Mention, Polarity, Scope, letters
from penchant.tools import Argument, Domain, Tool, Value, listed

MAX_RIVALS = 4  # Values that are put to the user beside their habit.


@dataclass(frozen=True)
class Attribution:
    """What the user's words say of one call. Every field is by path."""

    backed: dict[str, Mention] = field(default_factory=dict)
    """The call's values that the user asked for, each with its weakest mention."""
    agreed: set[str] = field(default_factory=set)
    """The call's values that the assistant proposed, and to which the user's last word was yes."""
    unasked: set[str] = field(default_factory=set)
    """The call's values for which there is positive evidence that the user did not ask."""
    named: dict[str, list[Mention]] = field(default_factory=dict)
    """What the user surely asked for, and the call lacks."""
    rejected: dict[str, list[Value]] = field(default_factory=dict)
    """What the user surely does not want."""
    doubted: dict[str, list[Value]] = field(default_factory=dict)
    """What the user may have asked for, where the call has no value."""
    suspect: dict[str, list[Value]] = field(default_factory=dict)
    """What the user may have turned down, where the call has no value."""
    is_anothers: bool = False
    """Is the call for somebody else, to whom the user's habits need not apply?"""

    def rivals(self, argument: Argument, habit: Any) -> list[Any]:
        """What the user may have named in place of their habit."""
        named = self.doubted.get(argument.path, [])[:MAX_RIVALS]
        if not argument.domain.many:
            return [value for value in named if value != habit]
        return [] if set(named) <= set(habit) else [named]

    def casts_doubt_on(self, argument: Argument, habit: Any) -> bool:
        """Might filling in this habit go against the user's words?"""
        is_suspect = any(e in self.suspect.get(argument.path, ()) for e in _elements(argument.domain, habit))
        return self.is_anothers or is_suspect or bool(self.rivals(argument, habit))


def attribute(heard: Interpretation, tool: Tool, call: Mapping[str, Any], since: int = 0) -> Attribution:
    """Work out which of a call's values the user asked for, and what they asked for that it lacks.

    Any turn may back a value. Only those from ``since`` on, or a standing wish, may add one.
    """
    found = Attribution()
    for path, argument in tool.arguments.items():
        said, is_exhausted = heard.about(argument.slot), argument.slot in heard.exhausted
        current = [m for m in said if _is_current(m, since) and not _is_elsewhere(m, heard, call)]
        if path not in call:
            _of_omission(found, argument, current, is_exhausted)
            continue
        values = _elements(argument.domain, call[path])
        backing = _backing(said, values)
        if backing:
            found.backed[path] = backing
        elif current and current[-1].agreed and values == [current[-1].value]:
            found.agreed.add(path)
        elif is_exhausted:
            _of_guess(found, argument, values, said, current)
    owners = [mention.own for mention in found.backed.values() if mention.turn >= since]
    return replace(found, unasked=set(), is_anothers=True) if owners and not any(owners) else found


def applied(request: Request, tool: Tool, found: Attribution, call: Mapping[str, Any]) -> Request:
    """The request with what the user asked for as given, and without what they rejected."""
    given = {path: tool.arguments[path].domain.coerce(call[path]) for path in found.backed}
    given |= {path: value_of(tool.arguments[path], mentions) for path, mentions in found.named.items()}
    given |= request.given
    guesses = {path: _unrejected(tool, path, guess, found) for path, guess in request.suggested.items()}
    suggested = {path: guess for path, guess in guesses.items() if guess is not None and path not in given}
    declined = {path: values for path, values in found.rejected.items() if path not in given}
    return replace(request, given=given, suggested=suggested, declined={**request.declined, **declined})


def _unrejected(tool: Tool, path: str, guess: Any, found: Attribution) -> Any:
    """What is left of a guess without the values that the user rejected, or ``None``."""
    if path not in found.rejected:
        return guess
    domain = tool.arguments[path].domain
    rest = [element for element in _elements(domain, guess) if element not in found.rejected[path]]
    if not rest:
        return None
    return rest if domain.many else guess


def value_of(argument: Argument, mentions: Sequence[Mention]) -> Any:
    return list(dict.fromkeys(m.value for m in mentions)) if argument.domain.many else mentions[-1].value


def request_start(turns: Sequence[Turn], tool: str) -> int:
    """The first turn after this tool was last called for an earlier request."""
    spoke = max((place for place, turn in enumerate(turns) if turn.role is Role.USER), default=0)
    called = (p + 1 for p, turn in enumerate(turns[:spoke]) if any(call.name == tool for call in turn.calls))
    return max(called, default=0)


def _elements(domain: Domain, value: Any) -> list[Any]:
    elements = listed(value) if domain.many or isinstance(value, list) else [value]
    pairs = zip(elements, map(domain.canonical, elements), strict=True)
    return [element if known is None else known for element, known in pairs]


def _stances(mentions: Sequence[Mention], least: float) -> list[Mention]:
    """The mentions for or against a value that have at least this probability."""
    return [m for m in mentions if m.probability >= least and (m.rejects or m.polarity is Polarity.PREFER)]


def _backing(said: Sequence[Mention], values: Sequence[Any]) -> Mention | None:
    """The weakest mention that backs a call's value, if the user's last word on each element is for it."""
    stances = _stances(said, TAKEN)
    last = [next((m for m in reversed(stances) if m.value == value), None) for value in values]
    backing = [mention for mention in last if mention is not None and not mention.rejects]
    if not values or len(backing) < len(values):
        return None
    return min(backing, key=lambda mention: (mention.teaches, mention.lasts, mention.reliability))


def backing_of(argument: Argument, value: Any, mentions: Sequence[Mention]) -> Mention | None:
    """The mention, among those of any arguments, that backs one argument's value."""
    return _backing([m for m in mentions if m.slot == argument.slot], _elements(argument.domain, value))


def asked_for(argument: Argument, mentions: Sequence[Mention]) -> Any:
    """The value that the mentions of an argument surely ask for, or ``None``."""
    wanted, _ = _settled(mentions, argument.domain.many)
    return value_of(argument, wanted) if wanted else None


def _of_guess(
    found: Attribution, argument: Argument, values: Sequence[Any], said: list[Mention], current: list[Mention]
) -> None:
    """Note in ``found`` a value that no mention backs, where a reader vouches for having heard everything."""
    wanted, rejected = _settled(current, argument.domain.many)
    if rejected:
        found.rejected[argument.path] = rejected
    is_protected = any(m.value in values and m.value not in rejected and not m.rejects for m in said)
    # The user seems to have asked for a third value, so a habit would be no better than the guess.
    is_unclear = not wanted and any(m.probability >= SURE and not m.rejects for m in current)
    if not is_protected and not is_unclear:
        found.unasked.add(argument.path)
        if wanted:
            found.named[argument.path] = wanted


def _of_omission(found: Attribution, argument: Argument, current: list[Mention], is_exhausted: bool) -> None:
    """Note in ``found`` what the user said of an argument that the call leaves out."""
    wanted, rejected = _settled(current, argument.domain.many)
    if rejected:
        found.rejected[argument.path] = rejected
    if wanted:
        found.named[argument.path] = wanted
        return
    # The agent read the same words and passed nothing, so a reader that heard everything must be sure.
    least = SURE if is_exhausted else LOOSE
    unsettled = [m for m in current if m.value not in rejected and m.probability >= least]
    _note_doubts(found, argument.path, unsettled)


def _note_doubts(found: Attribution, path: str, unsettled: Sequence[Mention]) -> None:
    """Note what the user may have asked for, and what they may have turned down."""
    rivals = [m.value for m in unsettled if not m.rejects]
    if rivals:
        found.doubted[path] = list(dict.fromkeys(rivals))
    refused = [m.value for m in unsettled if m.rejects]
    if refused:
        found.suspect[path] = refused


def _settled(current: Sequence[Mention], many: bool) -> tuple[list[Mention], list[Value]]:
    """The sure mentions that stand, and the values that were rejected. A later sentence corrects."""
    last = {m.value: m for m in _stances(current, SURE)}
    unconditional = [m for m in current if last.get(m.value) is m and not m.context]
    wanted = [m for m in unconditional if not m.rejects]
    rejected = [value for value, mention in last.items() if mention.rejects and not mention.context]
    return wanted if many else _single(wanted), rejected


def _single(wanted: Sequence[Mention]) -> list[Mention]:
    """The one value that the last sentence asks for, if there is just one.

    "I usually fly economy, but business this time" asks for business. "Aisle or window" settles nothing.
    """
    latest = [m for m in wanted if (m.turn, m.sentence) == (wanted[-1].turn, wanted[-1].sentence)]
    requested = [m for m in latest if m.scope is not Scope.STANDING] or latest
    return requested if len(requested) == 1 else []


def _is_current(mention: Mention, since: int) -> bool:
    return mention.turn >= since or (mention.scope is Scope.STANDING and mention.own)


def _is_elsewhere(mention: Mention, heard: Interpretation, call: Mapping[str, Any]) -> bool:
    """Is it part of somebody else's order, while this call is for another part of the request?"""
    if mention.own:
        return False
    ours = [m for m in heard.mentions if m.slot != mention.slot and m.value == call.get(m.slot.argument)]
    return not any(not m.own or letters(str(m.value)) in letters(mention.quote) for m in ours) and bool(ours)
