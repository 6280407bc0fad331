"""Traits, and the links that tie slots to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from penchant.errors import InvalidInput, brief
from penchant.tools import Slot, Value

MAX_WEIGHT = 10  # Far past certainty, and short of overflow in the prior's exponent.


class Origin(StrEnum):
    """Where a link came from. A later one overrides an earlier one."""

    BUILT_IN = "built_in"
    PROPOSED = "proposed"
    LEARNED = "learned"
    DECLARED = "declared"


@dataclass(frozen=True)
class Trait:
    """A disposition that several slots share.

    A ``scale`` runs from ``low`` to ``high`` (for thrift: "premium" to "thrifty"). A ``value`` trait is
    one value that the slots have in common, such as a party size.
    """

    name: str
    kind: Literal["scale", "value"]
    low: str = "low"
    high: str = "high"


@dataclass(frozen=True)
class Link:
    """A slot's lean on one trait.

    For a scale, ``scores`` places values from -1 (its low end) to 1 (its high end); an unlisted value
    is at 0. A negative ``weight`` turns the scale round, 0 cuts the link, and 1 is a link that is as
    strong as cabin class on thrift.

    For a common value, ``meanings`` translates the slot's values to the trait's, as ``"es"`` to
    ``"spanish"``; an unlisted value stands for itself. ``weight`` is then between 0 and 1.
    """

    slot: Slot
    trait: Trait
    weight: float = 1.0
    origin: Origin = Origin.DECLARED
    scores: Mapping[Value, float] = field(default_factory=dict)
    meanings: Mapping[Value, Value] = field(default_factory=dict)


def spread(levels: Mapping[Value, float]) -> dict[Value, float]:
    """Scores from -1 to 1, evenly spaced by rank. Empty if the levels are all the same."""
    steps = sorted(set(levels.values()))
    if len(steps) < 2:
        return {}
    scores = {level: round(2 * rank / (len(steps) - 1) - 1, 4) for rank, level in enumerate(steps)}
    return {value: scores[level] for value, level in levels.items()}


def link_to_dict(link: Link) -> dict[str, Any]:
    """A link as JSON. Scores and meanings are lists of pairs, since JSON's keys lose their types."""
    trait = link.trait
    return {
        "tool": link.slot.tool,
        "argument": link.slot.argument,
        "trait": {"name": trait.name, "kind": trait.kind, "low": trait.low, "high": trait.high},
        "weight": float(link.weight),
        "origin": link.origin.value,
        "scores": [[value, float(score)] for value, score in link.scores.items()],
        "meanings": [[value, meaning] for value, meaning in link.meanings.items()],
    }


def link_from_dict(data: Any) -> Link:
    """The inverse of ``link_to_dict``."""
    try:
        slot, about = Slot(data["tool"], data["argument"]), data["trait"]
        trait = Trait(about["name"], about["kind"], about.get("low", "low"), about.get("high", "high"))
        scores, meanings = dict(data.get("scores", ())), dict(data.get("meanings", ()))
        link = Link(slot, trait, data["weight"], Origin(data["origin"]), scores, meanings)
    except KeyError as error:
        raise InvalidInput(f"A link has no {error}: {brief(data)}") from None
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"Cannot read a link ({error}): {brief(data)}") from None
    check_link(link)
    return link


def check_link(link: Link) -> None:
    """Refuse a link that could not suit any schema."""
    problem = _trait_problem(link) or _value_problem(link)
    if problem:
        raise InvalidInput(f"Cannot link {link.slot} to {brief(link.trait.name)}: {problem}.")


def _trait_problem(link: Link) -> str | None:
    trait = link.trait
    if not all(isinstance(name, str) for name in (*link.slot, trait.name, trait.low, trait.high)):
        return "its tool, argument and trait must be named by strings"
    if not trait.name.strip():
        return "a trait needs a name"
    if trait.kind not in ("scale", "value"):
        return f"a trait is a 'scale' or a 'value', not {brief(trait.kind)}"
    return None


def _value_problem(link: Link) -> str | None:
    if not _within(link.weight, MAX_WEIGHT):
        return f"its weight must be from {-MAX_WEIGHT} to {MAX_WEIGHT}, not {brief(link.weight)}"
    if not all(_within(score, 1) for score in link.scores.values()):
        return "its scores must be from -1 to 1"
    if not all(isinstance(v, Value) for v in (*link.scores, *link.meanings, *link.meanings.values())):
        return "its values and meanings must be strings, numbers or booleans"
    if link.trait.kind == "scale":
        return "a scale takes scores, not meanings" if link.meanings else None
    if link.scores or not 0 <= link.weight <= 1:
        return "a common value takes meanings, not scores, and a weight from 0 to 1"
    return None


def _within(number: object, bound: float) -> bool:
    return isinstance(number, int | float) and not isinstance(number, bool) and abs(number) <= bound
