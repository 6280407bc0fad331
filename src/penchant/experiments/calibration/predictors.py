"""The caller's own predictors: what they are shown, and how their answers are checked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, brief
from penchant.evidence import Call, Record
from penchant.experiments.calibration.choices import Chances, Choice, restricted
from penchant.tools import Catalogue


class Occasion(NamedTuple):
    """All that is known before one choice. ``options`` has each listed value's attributes."""

    user: str
    session: str | None
    at: datetime
    tool: str
    argument: str
    context: Mapping[str, Any]
    given: Mapping[str, Any]
    options: Mapping[Any, Mapping[str, float]]


Past = Sequence[tuple[Occasion, Any]]  # The user's choices in earlier sessions, oldest first.
Predictor = Callable[[Occasion, Past], Mapping[Any, float]]


def predictions(
    catalogue: Catalogue,
    name: str,
    predictor: Predictor,
    records: Sequence[Record],
    made: Sequence[Choice],
    given: bool,
) -> Iterator[Chances]:
    """One predictor on one user's choices. It is never shown the session that it is predicting."""
    calls = {record.id: record for record in records if isinstance(record, Call)}
    past: Past = ()
    for _, together in groupby(made, lambda choice: choice.seen.session or (choice.seen.id,)):
        session = [
            (choice, _occasion(catalogue, choice, calls[choice.seen.id], given)) for choice in together
        ]
        for choice, occasion in session:
            yield _checked(catalogue, name, choice, predictor(occasion, past))
        past = (*past, *((occasion, choice.seen.value) for choice, occasion in session))


def _occasion(catalogue: Catalogue, choice: Choice, call: Call, given: bool) -> Occasion:
    seen, domain = choice.seen, catalogue.argument(choice.slot).domain
    own = choice.slot.argument.partition("[]")[0]
    others = {
        path: value
        for path, value in catalogue[seen.slot.tool].flatten(call.arguments).items()
        if path != own
    }
    offer = seen.offer or [(value, ()) for value in seen.allowed or domain.values or ()]
    return Occasion(
        str(call.user),
        seen.session,
        seen.at.astimezone(timezone(timedelta(minutes=seen.utc_offset))),
        *seen.slot,
        call.context,
        others if given else {},
        {value: dict(attributes) for value, attributes in offer},
    )


def _checked(catalogue: Catalogue, name: str, choice: Choice, answer: Any) -> Chances:
    """The chances by key, kept to what was on offer."""
    domain, problem = catalogue.argument(choice.slot).domain, f"The predictor {name!r} gave {brief(answer)}"
    if not isinstance(answer, Mapping) or not all(
        isinstance(p, Real) and 0 <= float(p) <= 1 for p in answer.values()
    ):
        raise InvalidInput(f"{problem} for {choice.slot}, and must map values to chances from 0 to 1.")
    if not choice.many and sum(answer.values()) > 1 + 1e-4:
        raise InvalidInput(f"{problem} for {choice.slot}, which adds up to more than 1.")
    chances: dict[str, float] = {}
    for value, chance in answer.items():
        if (known := domain.canonical(value)) is None:
            raise InvalidInput(f"{problem}, but {brief(value)} is no value of {choice.slot}.")
        chances[domain.key(known)] = chances.get(domain.key(known), 0.0) + float(chance)
    if choice.allowed is None or choice.many:
        return chances
    return restricted(chances, choice.allowed)
