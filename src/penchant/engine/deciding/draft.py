"""Filling a call: each source of values in its turn, as far as the rules allow."""

from collections.abc import Collection, Container, Iterable, Mapping
from copy import copy
from typing import Any

from penchant.constraints import FeasibleSet, Partial, Violation, layout_of
from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import Belief
from penchant.engine.deciding import updates
from penchant.engine.deciding.decision import Basis, Request
from penchant.engine.deciding.measures import chosen_in, is_far
from penchant.engine.deciding.offers import Offers
from penchant.engine.deciding.situation import Situation
from penchant.models import given_of
from penchant.tools import Value
from penchant.vocabulary import ArgumentRole, role_of

MAX_TESTED = 5  # Of an open domain's values, how many of the likeliest are tried against the rules.


class Draft:
    """A partial call that only ever grows in ways that leave it possible to complete."""

    def __init__(self, situation: Situation, request: Request) -> None:
        self.tool, self.rules = situation.tool, situation.rules
        self.policy, self.checker, self.omission = situation.policy, situation.checker, situation.omission
        self.is_preference, self._measures = situation.is_preference, situation.measures
        untouched = updates.untouched(self.tool, request.call, self.policy)
        self.request, self._kept = request, untouched.union(request.kept)
        self.values: dict[str, Any] = dict(request.given)
        self.sources = dict.fromkeys(self.values, Basis.USER)
        self._known = dict(situation.beliefs(request.given))  # Before the rules narrow them.
        self.beliefs = dict(self._known)
        self._believe, self._premises = situation.beliefs, dict(request.given)
        self._assumed: dict[str, Any] = {}  # Guesses that no habit is about to replace.
        self.allowed: dict[str, tuple[Any, ...]] = {}
        self.doubted: set[str] = set()  # Habits that are in doubt, since a number and its unit do not match.
        self._feasible: FeasibleSet | None = None
        self._tried: tuple[dict[str, Any], Partial] | None = None
        self.offers = Offers(self.tool, request.options)
        self._dispensed = {path: situation.dispensed_with(belief) for path, belief in self._known.items()}
        self.clashes = self._clashes()

    def fill(self) -> None:
        """Add the agent's account of the request, then habits, then guesses and what the rules force."""
        suggested = self.request.suggested
        self._adopt(
            {p: v for p, v in suggested.items() if self.is_kept(p) or not self.is_preference(p)}, Basis.AGENT
        )
        self._recondition()
        guesses = {**self.request.filled, **suggested}
        self._assumed = {
            p: v for p, v in guesses.items() if p in self._known and not self._is_firm(self._known[p])
        }
        if self._measures.units:
            self._settle_units()
        self._follow_habits(self.tool.arguments)
        self._adopt(suggested, Basis.AGENT)
        self._set_forced()
        self._adopt(self.request.filled, Basis.LLM)
        self._set_forced()
        self._copy_attributes()
        self.narrow()

    def whole(self, more: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The call as it would run: what the schema requires but lets be empty is there too."""
        values = {**self.values, **(more or {})}
        return self.tool.nest(
            {path: blank for path, blank in self.feasible.blanks.items() if path not in values} | values
        )

    @property
    def feasible(self) -> FeasibleSet:
        if self._feasible is None:
            self._feasible = self._partial(self.values).feasible_set()
        return self._feasible

    def is_kept(self, path: str) -> bool:
        """Does the argument stay as the agent wrote it, or left it out, whatever the user's habit?"""
        return path in self._kept or self._would_displace(path) or self._is_dispensed_with(path)

    def _is_dispensed_with(self, path: str) -> bool:
        """Does the call have a value with which the user does without this argument?"""
        facts = self._dispensed.get(path)
        return bool(facts and facts.intersection(given_of(self.tool, {**self._assumed, **self.values})))

    def _would_displace(self, path: str) -> bool:
        """Would filling a field create its object, and so discard the rest of that object's default?"""
        keys = self.tool.arguments[path].keys if path in self.tool.arguments else ()
        for depth in range(1, len(keys)):
            default, branch = layout_of(self.tool).types[keys[:depth]].get("default"), ".".join(keys[:depth])
            if default and not any(f"{other}.".startswith(f"{branch}.") for other in self.request.call):
                return not layout_of(self.tool).has_plain_default(keys[:depth])
        return False

    def open_preferences(self) -> list[str]:
        return [path for path in self.tool.arguments if path not in self.values and self.is_preference(path)]

    def permits(self, more: Mapping[str, Any]) -> bool:
        return all(self._partial(call).permits() for call in self.readings({**self.values, **more}))

    def readings(self, values: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """A flat call, and that call with the attributes of each option in it. The rules bind them all."""
        implied = self.offers.implied(values) if self.rules else ()
        return [*({**values, **about} for _, about in implied), values]

    def _clashes(self) -> tuple[Violation, ...]:
        """The rules that the given values break by themselves."""
        found = (self._partial(call).feasible_set().violations for call in self.readings(self.values)[:-1])
        return tuple(self.feasible.violations or next(filter(None, found), ()))

    def _partial(self, values: Mapping[str, Any]) -> Partial:
        """The checker's partial call. The last is cached, since what was permitted is usually set next."""
        if self._tried is not None:
            known, partial = self._tried
            if known.keys() == values.keys() and all(known[path] is values[path] for path in known):
                return partial
        partial = self.checker.partial(self.tool, self.rules, self.tool.nest(values), self.request.context)
        self._tried = dict(values), partial
        return partial

    def jointly(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """All of ``wanted``, or else those of its values that are in the most probable allowed call."""
        listed = {path: list(value) if isinstance(value, tuple) else value for path, value in wanted.items()}
        if not listed or self.permits(listed):
            return listed
        known = self.readings(self.values)[0]
        candidates = {p: self._candidates(p, value) for p, value in wanted.items() if p not in known}
        call = self.tool.nest(known)
        joint = self.checker.most_probable(self.tool, self.rules, call, self.request.context, candidates)
        return {path: listed[path] for path, value in joint.items() if value == wanted[path]}

    def narrow(self) -> None:
        """Condition the open arguments' beliefs on the call so far, and on what the rules still allow."""
        self._recondition()
        for path in self.tool.arguments.keys() - self.values.keys():
            belief, allowed = self._known[path], self._remaining(path)
            if path in self.feasible.allowed:
                self.allowed[path] = tuple(self.feasible.allowed[path])
            if path in self.request.options and allowed is not None:
                self.allowed[path] = allowed
            self.beliefs[path] = (
                belief if allowed is None else states.restricted(belief, allowed, self.policy)
            )

    def supposing(self, more: Mapping[str, Any]) -> "Draft":
        """A draft that goes on from this one with further values, which the rules permit."""
        other = copy(self)
        other.values, other.sources = dict(self.values), dict(self.sources)
        other.beliefs, other.allowed = dict(self.beliefs), dict(self.allowed)
        other.doubted = set(self.doubted)
        other._set(more.items(), Basis.PREFERENCE)
        other.narrow()
        return other

    def first_of(self, paths: Collection[str]) -> list[str]:
        """Which preferences to settle now: all, or only the surest if it may move another's belief."""
        others = [self.beliefs[path] for path in self.open_preferences() if not self.is_kept(path)]
        if not any(
            path in belief._follows and path != belief.argument for path in paths for belief in others
        ):
            return list(paths)
        return [max(paths, key=lambda path: max(self.beliefs[path].probabilities.values()))]

    def _recondition(self) -> None:
        """Read the beliefs again, if some value that one of them follows is new."""
        premises = {**self._assumed, **self.values}
        new = {path for path, value in premises.items() if self._premises.get(path) != value}
        moved = [
            path for path, belief in self._known.items() if belief._follows & new and path not in self.values
        ]
        if moved:
            fresh, self._premises = self._believe(premises), premises
            self._known = self._known | {path: fresh[path] for path in moved}

    def _is_firm(self, belief: Belief) -> bool:
        return states.firm(belief, self.policy)

    def _remaining(self, path: str) -> tuple[Any, ...] | None:
        """The values that the rules, the call's units and the user's refusals leave; ``None`` for all."""
        belief, allowed = self._known[path], self.feasible.allowed.get(path)
        if path in self.request.options:
            allowed = self._permitted_options(path)
        elif allowed is None and not self.tool.arguments[path].domain.is_closed and self.is_preference(path):
            allowed = self._tested(path, belief)
        if path in self._measures.numbers and belief.evidence:
            allowed = self._in_units(path, allowed)
        if declined := self.request.declined.get(path):
            allowed = tuple(
                v for v in (belief.probabilities if allowed is None else allowed) if v not in declined
            )
        return allowed

    def _permitted_options(self, path: str) -> tuple[Any, ...]:
        pack = self.tool.arguments[path].domain.pack
        return tuple(v for v in self.offers.values(path) if not self.rules or self.permits({path: pack([v])}))

    def _tested(self, path: str, belief: Belief) -> tuple[Any, ...]:
        """An open domain's known values, without those of the likeliest that the rules forbid."""
        ranked = sorted(belief.probabilities, key=lambda value: -belief.probabilities[value])
        fitting = (v for v in ranked[:MAX_TESTED] if self.permits({path: [v] if belief.many else v}))
        return (*fitting, *ranked[MAX_TESTED:])

    def _candidates(self, path: str, value: Any) -> Mapping[Any, float]:
        belief = self.beliefs[path]
        if belief.many:
            return {value: min(belief.probabilities[element] for element in value)}
        return {option: chance for option, chance in belief.probabilities.items() if chance}

    def _settle_units(self) -> None:
        """Fill the units before the rest, since they decide which numbers are habits."""
        units, request = self._measures.units, self.request
        self.doubted |= {unit for unit in units if unit not in request.skipped and self._is_unlikely(unit)}
        self._follow_habits(units)
        for values, basis in (
            (request.suggested, Basis.AGENT),
            (self.feasible.forced, Basis.RULE),
            (request.filled, Basis.LLM),
        ):
            self._adopt({unit: values[unit] for unit in units if unit in values}, basis)

    def _is_unlikely(self, unit: str) -> bool:
        """Is a number in this call far from all that the user has chosen in their usual unit?"""
        if unit in self.values or (usual := self._known[unit].best) is None:
            return False
        guessed = {**self.request.filled, **self.request.suggested}
        for path in self._measures.numbers:
            habit = self._is_firm(self._known[path])  # It would replace a guess.
            value = self.values.get(path, None if habit else guessed.get(path))
            if value is not None and is_far(value, self._chosen_in(usual, unit, path)[0]):
                return True
        return False

    def _in_units(self, path: str, allowed: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        """If the user has chosen a number in other units than this call's, only the rest are allowed."""
        belief = self._known[path]
        for unit in (unit for unit in self._measures.units if unit in self.values):
            same, others = self._chosen_in(self.values[unit], unit, path)
            if others:
                allowed = tuple(
                    v for v in (belief.probabilities if allowed is None else allowed) if v in same
                )
            if belief.best in others and self._is_firm(belief):
                self.doubted.add(path)
        return allowed

    def _chosen_in(self, value: Any, unit: str, number: str) -> tuple[set[Value], set[Value]]:
        return chosen_in(value, self.tool.arguments[unit], self._known[unit], self._known[number])

    def _follow_habits(self, among: Container[str]) -> None:
        """Fill in each firm habit. If one bears on another, the surest goes first and the rest follow it."""
        tried: set[str] = set()
        while True:
            self.narrow()
            barred = tried | self.doubted.intersection(self._measures.units)
            paths = [
                p for p in self.open_preferences() if p in among and p not in barred and not self.is_kept(p)
            ]
            firm = [path for path in paths if self._is_firm(self.beliefs[path])]
            now = self.first_of([path for path in firm if self._decided_by(path).isdisjoint(firm)] or firm)
            wanted = {path: states.habit(self.beliefs[path], self.policy) for path in now}
            self._set(self.jointly(wanted).items(), Basis.PREFERENCE)
            tried.update(now)
            if now == firm and not any(self.beliefs[path]._follows.intersection(now) for path in paths):
                return

    def _decided_by(self, path: str) -> set[str]:
        """The arguments whose values say whether this one belongs in the call at all."""
        return {other for other, _ in self._dispensed[path]}

    def _adopt(self, guesses: Mapping[str, Any], basis: Basis) -> None:
        """Keep each guess that is on offer, and that neither a rule nor a stated dislike speaks against."""
        fresh = {p: v for p, v in guesses.items() if p not in self.values and self.offers.include(p, v)}
        fresh = {
            path: kept
            for path, value in fresh.items()
            if (kept := self._without_avoided(path, value)) is not None
        }
        if fresh and self.permits(fresh):
            return self._set(fresh.items(), basis)
        for path, value in fresh.items():
            permitted = [
                spelling for spelling in self._spellings(path, value) if self.permits({path: spelling})
            ]
            self._set(((path, spelling) for spelling in permitted[:1]), basis)
        return None

    def _spellings(self, path: str, value: Any) -> list[Any]:
        """A value as it was written, and as the schema spells it."""
        tidy = self.tool.arguments[path].domain.read(value) if path in self.tool.arguments else None
        return [value] if tidy is None else [value, list(tidy) if isinstance(tidy, tuple) else tidy]

    def _without_avoided(self, path: str, value: Any) -> Any:
        """A guess without the values that the user avoids, or ``None`` if nothing is left."""
        if path not in self.tool.arguments or self.is_kept(path) or not self._known[path].avoided:
            return value
        domain = self.tool.arguments[path].domain
        disliked = set(map(domain.key, self._known[path].avoided))

        def fine(element: Any) -> bool:
            return (known := domain.canonical(element)) is None or domain.key(known) not in disliked

        if isinstance(value, list):
            return list(filter(fine, value)) or None
        return value if fine(value) else None

    def _set_forced(self) -> None:
        """Add the values that the rules leave no choice about, until there are no more."""
        while forced := [
            (p, v) for p, v in self.feasible.forced.items() if p not in self.values and self._may_force(p, v)
        ]:
            # Two limits may each be possible and yet not both, so they are checked together.
            together = self.permits(dict(forced))
            if not together and not self.permits(dict(forced[:1])):
                return
            self._set(forced if together else forced[:1], Basis.RULE)

    def _copy_attributes(self) -> None:
        """Take what the call still needs from the option that was chosen, instead of asking for it."""
        for owner, about in list(self.offers.implied(self.values)):
            needed = [p for p in about if p in self.feasible.needed and p not in self.values]
            if not self.tool.arguments[owner].domain.many:
                self._set(((path, about[path]) for path in needed), Basis.RULE)

    def _may_force(self, path: str, value: Any) -> bool:
        """May a rule set it unasked? Not if it is destructive, or would discard an object's default."""
        argument = self.tool.arguments.get(path)
        if self._would_displace(path):
            return False
        if argument is None or value is False or self.is_preference(path):
            return True
        return role_of(self.tool, argument) is not ArgumentRole.DESTRUCTIVE

    def _set(self, values: Iterable[tuple[str, Any]], basis: Basis) -> None:
        for path, value in values:
            self.values[path], self.sources[path], self._feasible = value, basis, None
