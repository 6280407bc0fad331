"""From a request to a decision: fill what can be filled, then ask the one question most worth asking."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from penchant.constraints import Violation
from penchant.engine.beliefs.belief import State
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding import updates
from penchant.engine.deciding.asking import about_clash, most_valuable_question
from penchant.engine.deciding.decision import Basis, Decision, Question, Request
from penchant.engine.deciding.directive import directive
from penchant.engine.deciding.draft import Draft
from penchant.engine.deciding.guesses import likeliest, within_rules
from penchant.engine.deciding.lines import Lines
from penchant.engine.deciding.outcomes import is_same
from penchant.engine.deciding.questions import acknowledgement
from penchant.engine.deciding.situation import Situation
from penchant.evidence import ANSWER, digest
from penchant.results import FrozenDict


class Plan:
    """How one request would be met. It reads no log, and works each part out when that is first needed.

    So ``complete`` and the gate can try other readings of the user's words, and build one ``Decision``.
    """

    def __init__(self, situation: Situation, request: Request) -> None:
        self.situation, self.tool = situation, situation.tool
        self.request = _in_situation(request, situation)

    def revised(self, request: Request) -> "Plan":
        """The plan for another reading of the same call."""
        return self if request == self.request else Plan(self.situation, request)

    def pinning(self, values: Mapping[str, Any]) -> "Plan":
        """The plan if the user had asked for these values."""
        return Plan(self.situation, replace(self.request, given={**self.request.given, **values}))

    def keeping(self, paths: Collection[str]) -> "Plan":
        """The plan if the agent's values for these arguments stand, as the agent's."""
        request = self.request
        given = {path: value for path, value in request.given.items() if path not in paths}
        answered = tuple(path for path in request.answered if path not in paths)
        return Plan(
            self.situation, replace(request, given=given, answered=answered, kept=(*request.kept, *paths))
        )

    @cached_property
    def id(self) -> str:
        """A digest of the request, the log and the rules, so a hook that fires again gets the same id."""
        situation = self.situation
        return digest(vars(self.request), situation.history.cursor, [rule.id for rule in situation.rules])

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.situation, self.request)

    @cached_property
    def draft(self) -> Draft:
        """The filled call. Nothing is added to given values that break a rule."""
        draft = Draft(self.situation, self.lines.request)
        if not draft.clashes:
            draft.fill()
        return draft

    @property
    def sources(self) -> Mapping[str, Basis]:
        return self.draft.sources

    @property
    def habits(self) -> dict[str, Any]:
        """The values that the user's preferences supplied, by path."""
        return {
            path: self.draft.values[path] for path, basis in self.sources.items() if basis is Basis.PREFERENCE
        }

    def may_fill(self, path: str) -> bool:
        """Does a habit supply this argument, or might one if the call's other values were read otherwise?"""
        return self.sources.get(path) is Basis.PREFERENCE or bool(self.draft.beliefs[path]._follows)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return self.draft.whole(self._cleared)

    @cached_property
    def question(self) -> Question | None:
        draft = self.draft
        if draft.clashes:
            return self.lines.question() or about_clash(self.situation, draft, draft.clashes)
        return most_valuable_question(draft)

    @cached_property
    def violations(self) -> tuple[Violation, ...]:
        """What the given values break, or else, once no question is left, what the whole call breaks."""
        draft = self.draft
        if draft.clashes or self.question is not None:
            return draft.clashes
        calls = map(draft.whole, draft.readings(draft.values))
        found = (draft.checker.violations(self.tool, draft.rules, c, self.request.context) for c in calls)
        return tuple(next(filter(None, found), ()))

    @cached_property
    def overruled(self) -> dict[str, Any]:
        """The agent's suggestions that are replaced or dropped."""
        suggested = {} if self.violations else self.request.suggested
        values, filled = self.draft.values, self.draft.request.suggested
        return {
            path: value
            for path, value in suggested.items()
            if path not in values or not is_same(self.tool, path, filled[path], values[path])
        }

    @cached_property
    def decision(self) -> Decision:
        draft, question, violations = self.draft, self.question, self.violations
        in_lines, beliefs = self.lines.habits(draft.values), draft.beliefs | self.lines.beliefs
        habits = self.habits | in_lines
        revised = {path: beliefs[path].former for path in habits if beliefs[path].state is State.REVISED}
        acknowledgements = dict.fromkeys(
            acknowledgement(self.tool, beliefs[path], habits[path], draft.policy.language) for path in revised
        )
        guess = self._best_guess()
        return Decision(
            id=self.id,
            arguments=FrozenDict(self.arguments),
            best_guess=None if guess is None else FrozenDict(guess),
            ready=question is None and not violations,
            strategy=_strategy(question, bool(violations), bool(revised)),
            question=question,
            violations=violations,
            sources=FrozenDict(draft.sources | self.lines.sources(draft.values)),
            overruled=FrozenDict(self.overruled),
            allowed=FrozenDict(draft.allowed),
            beliefs=FrozenDict(beliefs),
            prompt=directive(draft, question, violations, revised, self.overruled, in_lines),
            acknowledgement=" ".join(acknowledgements),
            _request=self.request,
        )

    @property
    def _cleared(self) -> dict[str, None]:
        return {path: None for path in self.request.cleared if path not in self.draft.values}

    def _best_guess(self) -> dict[str, Any] | None:
        draft = self.draft
        guesses = {} if draft.clashes else likeliest(draft)
        guess = draft.whole({**self._cleared, **guesses})
        return within_rules(draft, guess) if self.question or self.violations or guesses else guess


def _strategy(question: Question | None, blocked: bool, revised: bool) -> Strategy:
    if question is not None:
        return question.strategy
    if blocked:
        return Strategy.ASK
    return Strategy.UPDATE if revised else Strategy.ACT


def _in_situation(request: Request, situation: Situation) -> Request:
    """The request with the session's earlier answers, and without nulls that would escape a rule."""
    tool = situation.tool
    if request.session is not None:
        request = _with_answers(request, situation)
    if request.cleared:
        request = replace(request, cleared=updates.checkable(tool, request.cleared, situation.rules))
    return request


def _with_answers(request: Request, situation: Situation) -> Request:
    """Add the preferences that were answered earlier in the session, so that none is asked twice."""
    tool, answers = situation.tool, {}
    untouched = updates.untouched(tool, request.call, situation.policy)
    closed = {*request.given, *request.skipped, *request.kept, *untouched}
    for seen in situation.in_session(request.session):
        if not seen.id.startswith(ANSWER):
            continue
        path = seen.slot.argument
        is_open = path not in closed and seen.value not in request.declined.get(path, ())
        if is_open and situation.is_preference(path):
            answers[path] = list(seen.value) if isinstance(seen.value, tuple) else seen.value
    return replace(request, given={**request.given, **answers}, answered=(*request.answered, *answers))
