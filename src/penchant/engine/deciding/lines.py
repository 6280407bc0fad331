"""Adding habits to the lines of a call, and asking for what a line still needs.

This comes before the draft, to which an array is one value.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant.constraints import SCHEMA
from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import Belief
from penchant.engine.deciding import updates
from penchant.engine.deciding.decision import Basis, Question, Request
from penchant.engine.deciding.questions import pose_in_line
from penchant.engine.deciding.situation import Situation
from penchant.models import given_of
from penchant.tools import Argument, Line, line_values, lines_of


class Lines:
    """A request's lines with the user's habits in them. ``added`` and ``beliefs`` are by place."""

    def __init__(self, situation: Situation, request: Request) -> None:
        self._situation, self._original, self._tool = situation, request, situation.tool
        self._call = request.call
        self.added: dict[str, Any] = {}
        self.beliefs: dict[str, Belief] = {}
        self._gap: tuple[Line, str] | None = None  # The first required field that is left without a value.
        for line in list(lines_of(self._tool, self._call)):
            filled = self._fill(line)
            lacking = [
                name for name, a in self._arguments(filled) if a.required and name not in filled.fields
            ]
            if lacking and self._gap is None:
                self._gap = filled, lacking[0]

    @property
    def request(self) -> Request:
        """The request to draft. An array with a gap counts as given, so that it is held and not dropped."""
        request = self._original
        if not self.added and self._gap is None:
            return request
        given = [*request.given, *([self._gap[0].array] if self._gap else [])]
        return replace(
            request,
            given={path: self._call[path] for path in given},
            suggested={p: v if p in request.given else self._call[p] for p, v in request.suggested.items()},
        )

    def habits(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """What was added to the arrays that a draft with these values has kept."""
        return {
            place: value for place, value in line_values(self._tool, values).items() if place in self.added
        }

    def sources(self, values: Mapping[str, Any]) -> dict[str, Basis]:
        """The sources that a draft with these values does not know of."""
        request = self._original
        answered = (place for place in line_values(self._tool, values) if place in request.answered)
        found = dict.fromkeys(answered, Basis.USER) | dict.fromkeys(self.habits(values), Basis.PREFERENCE)
        if self._gap and self._gap[0].array not in request.given:
            found[self._gap[0].array] = Basis.AGENT
        return found

    def question(self) -> Question | None:
        """The question about the first required field that a line lacks."""
        if self._gap is None:
            return None
        line, name = self._gap
        domain, belief = line.arguments[name].domain, self.beliefs.get(line.place(name))
        permitted = [v for v in domain.options if self._permits(line.having(name, domain.pack([v])))]
        liked = [value for value in permitted if belief is None or value not in belief.avoided]
        return pose_in_line(line, name, tuple(liked or permitted), self._situation.policy.language)

    def _arguments(self, line: Line) -> list[tuple[str, Argument]]:
        """A line's arguments by today's names alone."""
        return [(name, argument) for name, argument in line.arguments.items() if name == argument.keys[-1]]

    def _fill(self, line: Line) -> Line:
        """Add the firm habits, the surest first, so that the others go with it."""
        situation, names = self._situation, self._open(line)
        while names:
            found = situation.beliefs_about([line.arguments[n] for n in names], self._call | line.values)
            beliefs = {name: found[line.arguments[name].path] for name in names}
            self.beliefs |= {line.place(name): belief for name, belief in beliefs.items()}
            firm = [name for name in names if self._is_usual(line, beliefs[name])]
            if not firm:
                break
            name = max(firm, key=lambda name: max(beliefs[name].probabilities.values()))
            names.remove(name)
            habit = states.habit(beliefs[name], situation.policy)
            fuller = line.having(name, list(habit) if isinstance(habit, tuple) else habit)
            if self._permits(fuller):
                line, self._call = fuller, fuller.within(self._call)
                self.added[line.place(name)] = line.fields[name]
        return line

    def _is_usual(self, line: Line, belief: Belief) -> bool:
        """Is there a firm habit, and one that the user keeps in such a line?"""
        situation, facts = self._situation, given_of(self._tool, line.values)
        return states.firm(belief, situation.policy) and situation.dispensed_with(belief).isdisjoint(facts)

    def _open(self, line: Line) -> list[str]:
        """The names of the preferences that a line lacks, and that a habit may fill."""
        situation = self._situation
        closed = {*line.values, *self._original.kept}
        closed |= updates.untouched(self._tool, self._call, situation.policy)
        return [
            name
            for name, argument in self._arguments(line)
            if argument.path not in closed and situation.history.model.is_preference(argument.slot)
        ]

    def _permits(self, line: Line) -> bool:
        """Does the line break nothing new, both beside what the user gave and beside the suggestions too?

        The call need not be valid yet, since other lines may still lack what the schema or a rule needs.
        """
        firm = {p: value for p, value in self._call.items() if p in self._original.given or p == line.array}
        calls = [firm] if len(firm) == len(self._call) else [firm, self._call]
        return all(self._faults(line.within(call)) <= self._faults(call) for call in calls)

    def _faults(self, call: Mapping[str, Any]) -> set[Any]:
        situation, nested = self._situation, self._tool.nest(call)
        found = situation.checker.feasible_set(self._tool, situation.rules, nested, self._original.context)
        return {v.message if v.rule == SCHEMA else (v.id, v.outcome) for v in found.violations}
