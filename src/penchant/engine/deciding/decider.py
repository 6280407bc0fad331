"""One pass from a request to a decision: read the log, believe, constrain, decide."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import Any

from penchant import validate
from penchant.constraints import Verdict
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.believer import Believer, Premises
from penchant.engine.deciding import answers, outcomes, typos, updates
from penchant.engine.deciding.decision import Decision, Request
from penchant.engine.deciding.draft import Draft
from penchant.engine.deciding.measures import Measures, measures_of
from penchant.engine.deciding.plan import Plan
from penchant.engine.deciding.situation import Situation
from penchant.engine.policy import Policy
from penchant.engine.rules.rulebook import Rulebook
from penchant.erasable import is_cacheable
from penchant.errors import InvalidInput
from penchant.evidence import Call
from penchant.tools import Argument, Tool, lines_of
from penchant.vocabulary import is_update


class Decider:
    """Joins a user's beliefs and their rules under one policy."""

    def __init__(self, rulebook: Rulebook, policy: Policy) -> None:
        self.rulebook, self.policy = rulebook, policy
        self.journal, self.model, self.tools = rulebook.journal, rulebook.journal.model, rulebook.tools
        self.believer = Believer(self.journal, policy)
        self._measures = cache(self._measures_of)

    def request(
        self,
        user: str,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        suggested: Mapping[str, Any] | None = None,
        session: str | None = None,
        at: datetime | str | None = None,
        context: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Request:
        """The arguments of ``Engine.decide``, checked and by path."""
        found = self.tools.tool(tool)
        asked, guessed = validate.mapping(arguments, "arguments"), validate.mapping(suggested, "suggested")
        request = Request(
            validate.name(user, "user"),
            found.name,
            found.flatten(asked),
            found.flatten(guessed),
            session=None if session is None else validate.name(session, "session"),
            at=None if at is None else validate.local_moment(at),
            context=validate.mapping(context, "context"),
            options=checked_options(found, options),
        )
        if is_update(found, request.call):
            request = replace(request, cleared=updates.cleared(found, asked, guessed))
        typos.warn_of_names(found, request.given)
        typos.warn_of_names(found, request.suggested)
        return request

    def plan(self, request: Request) -> Plan:
        """Read all that bears on a request, once."""
        journal, tool, user = self.journal, self.tools.tool(request.tool), request.user
        version = journal.version()
        known = journal.history(user, version)
        at = journal.local(known, request.at)
        state = journal.state(user, known, at)

        def beliefs(arguments: Iterable[Argument], given: Mapping[str, Any]) -> dict[str, Belief]:
            premises = Premises(at, request.context, given, request.options)
            return self.believer.beliefs(known, state, arguments, premises)

        situation = Situation(
            tool,
            known,
            state,
            at,
            self.rulebook.binding(user, tool.name, request.reservation, version),
            beliefs,
            partial(known.omissions.until, at),
            partial(journal.in_session, user, known, tool.name),
            self._measures(tool.name),
            self.policy,
            self.rulebook.checker,
        )
        return Plan(situation, request)

    def decide(self, request: Request) -> Decision:
        """The plan's decision. A user's last one is kept, since frameworks fire their hooks repeatedly."""
        plan = self.plan(request)
        situation, memo = plan.situation, plan.situation.history.memo
        occasion = plan.id, situation.at.isoformat()[:13], situation.rules, self.policy
        last, state, decision = memo.get("decision", (None, None, None))
        if state is not situation.state or occasion != last:
            decision = plan.decision
            if not plan.violations and _is_shareable(decision):  # A solver that timed out gets another try.
                memo["decision"] = occasion, situation.state, decision
        found: Decision = decision
        return found

    def belief(self, request: Request, argument: Argument) -> Belief:
        """The belief about one argument. Of its options, those that the rules forbid have no chance."""
        lines = [n for n in lines_of(self.tools[request.tool], request.given) if n.array == argument.array]
        if len(lines) > 1:
            raise InvalidInput(f"A belief about {argument.path} can be given one line, not {len(lines)}.")
        if lines:
            request = replace(request, given={**request.given, **lines[0].values})
        if argument.path not in request.options:
            known = self.journal.history(request.user)
            premises = Premises(self.journal.local(known, request.at), request.context, request.given)
            state = self.journal.state(request.user, known, premises.at)
            return self.believer.belief(known, state, argument, premises)
        request = replace(request, given={p: v for p, v in request.given.items() if p != argument.path})
        draft = Draft(self.plan(request).situation, request)
        draft.narrow()
        return draft.beliefs[argument.path]

    def answer(self, decision: Decision, value: Any) -> Plan:
        """Record the answer to a decision's question, and plan what follows."""
        tool, value = self.tools.tool(decision.tool), validate.plain(value, "value")
        calls, request = answers.answered(tool, decision, value, self._when(decision._request))
        following = self.plan(request)
        # A value that the rules refuse is not the one that will be chosen.
        if not following.violations or answers.is_permitted_in_line(tool, decision, following.request):
            self.journal.append(calls)
        return following

    def check(
        self,
        user: str | None,
        name: str,
        arguments: Mapping[str, Any],
        context: Mapping[str, Any],
        reservation: str | None = None,
    ) -> Verdict:
        """Check a whole call. A repair leans toward what the user likes."""
        tool, call = self.tools.tool(name), validate.mapping(arguments, "arguments")

        def likes() -> dict[str, Mapping[Any, float]]:
            if user is None:
                return {}
            plan = self.plan(Request(user, tool.name, {}, context=context))
            return {path: belief.probabilities for path, belief in plan.situation.beliefs({}).items()}

        rules = self.rulebook.binding(user, name, reservation)
        return self.rulebook.checker.check(tool, rules, call, context, likes)

    def final_call(self, decision: Decision, arguments: Mapping[str, Any], at: object = None) -> Call:
        """The record of the call that ran after a decision."""
        tool, request = self.tools.tool(decision.tool), decision._request
        when = self._when(request) if at is None else validate.local_moment(at)
        return outcomes.final_call(tool, decision, arguments, self._allowed(request), when)

    def _when(self, request: Request) -> datetime:
        return request.at or self.journal.local(self.journal.history(request.user), None)

    def _allowed(self, request: Request) -> Mapping[str, tuple[Any, ...]]:
        """What the rules left the user to choose among, before they chose any preference."""
        tool = self.tools.tool(request.tool)
        rules = self.rulebook.binding(request.user, tool.name, request.reservation)
        if not rules:
            return {}
        chosen = {a.path for a in tool.arguments.values() if self.model.is_preference(a.slot)}
        facts = tool.nest({path: value for path, value in request.given.items() if path not in chosen})
        return self.rulebook.checker.feasible_set(tool, rules, facts, request.context).allowed

    def _measures_of(self, tool: str) -> Measures:
        return measures_of(self.tools[tool], self.rulebook.graph, self.model.is_preference)


def checked_options(tool: Tool, options: object) -> dict[str, Any]:
    """A caller's ``options``, each for an argument of the tool and among its values."""
    offers = validate.options(options)
    for path, offer in offers.items():
        argument = tool.argument(path)
        if argument.array is not None:
            raise InvalidInput(f"{argument.slot} is inside an array of objects, so it cannot have options.")
        for option in offer:
            argument.domain.require(str(argument.slot), option)
    return offers


def _is_shareable(decision: Decision) -> bool:
    """Does it hold only values that no caller can change, and that are small enough to keep?"""
    options = decision.question.options if decision.question else ()
    values = (
        *decision.arguments.values(),
        *(decision.best_guess or {}).values(),
        *decision._request.suggested.values(),
        *options,
    )
    return all(map(is_cacheable, values))
