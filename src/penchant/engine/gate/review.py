"""The way of one attempt through the gate: read the words, plan the call, judge it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from penchant import validate
from penchant.constraints import DENIED, denial
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Basis, Question
from penchant.engine.deciding.plan import Plan
from penchant.engine.dialogue.replies import as_usual
from penchant.engine.gate import remembering, running
from penchant.engine.gate.answers import is_no_answer, unanswered, withdrawn
from penchant.engine.gate.case import Attempt, Case, DoubtPolicy, open_case, said_in, turns_of
from penchant.engine.gate.judge import apply_mentions, judge, typed
from penchant.engine.gate.ledger import Ledger
from penchant.engine.gate.listener import Listener
from penchant.engine.gate.ruling import Action, Ruling, asking, refusal
from penchant.engine.rules import budgets
from penchant.engine.rules.binding import covers, expired
from penchant.errors import InvalidInput, brief
from penchant.evidence import Turn, digest
from penchant.language import polar

Name = str | Callable[..., str]
Context = Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None
OnDoubt = DoubtPolicy | None


@dataclass(frozen=True, kw_only=True)
class Reviewer:
    """The fields are the options of a ``Gate``, which documents them."""

    listener: Listener
    user: Name
    session: Name | None
    context: Context
    speaker: Name | None
    on_doubt: OnDoubt
    shadow: bool
    ledger: Ledger = field(default_factory=Ledger)

    def review(self, decider: Decider, attempt: Attempt) -> Ruling:
        if attempt.tool not in decider.tools:
            return self._unknown(decider, attempt, self.user_of(attempt))
        case, unread = self.opened(decider, attempt)
        refused = withdrawn(case, unread) or self._unanswered(case, unread)
        if refused:
            return refused
        case, plan = apply_mentions(case, unread)
        latest = case.said[-1] if case.said else ""
        for path in sorted(case.pending):
            usual = as_usual(decider, plan.decision, case.tool.arguments[path], latest)
            if usual is not None:
                return judge(decider, replace(case, asked=(path,)), usual)
        return judge(decider, case, self._confirmed(decider, case, plan))

    def user_of(self, attempt: Attempt) -> str:
        return validate.name(_resolved(self.user, attempt), "user")

    def opened(self, decider: Decider, attempt: Attempt, reservation: str | None = None) -> tuple[Case, Plan]:
        """The case with what the user's words say of it, and the plan if they said nothing."""
        user = self.user_of(attempt)
        case = open_case(decider.tools.tool(attempt.tool), attempt, user, *self._conversation(attempt, user))
        case = replace(
            case,
            reservation=reservation or running.reservation_name(case),
            on_doubt=self.on_doubt or ("ask" if case.is_wordless else "keep"),
            pending=self.ledger.pending(case),
        )
        unread = self._unread(decider, case)
        return self.listener.hear(decider.journal, case, unread), unread

    def relay(self, decider: Decider, ruling: Ruling) -> Ruling:
        """Hand a ruling's question to the agent, or go on without the answer if it has had its chance."""
        question, case, decision = ruling.question, ruling._case, ruling.decision
        if question is None or case is None or decision is None or not self.ledger.hand_over(case, question):
            return ruling
        path = question.argument
        if decision.violations or path in case.asked:
            return replace(ruling, message=asking(question, decision.violations, again=True))
        if path in decision.overruled and path not in case.found.unasked:
            # The agent may have asked and may not, so its value stands but teaches nothing.
            plan = decider.plan(decision._request).keeping([path])
        else:
            plan = decider.answer(decision, None)
        return self.relay(decider, judge(decider, replace(case, asked=(*case.asked, path)), plan))

    def _conversation(self, attempt: Attempt, user: str) -> tuple[str, Sequence[Turn]]:
        """The session's name and its turns. An unnamed one is known by its day and its opening."""
        turns = turns_of(attempt, user, _resolved(self.speaker, attempt))
        named = _resolved(self.session, attempt) or attempt.session
        if named:
            return validate.name(named, "session"), turns
        said = said_in(turns)
        if said:
            return digest(datetime.now(UTC).date().isoformat(), said[0]), turns
        return self.ledger.sitting(user), turns

    def _unread(self, decider: Decider, case: Case) -> Plan:
        """The plan if every value that the model wrote were a guess."""
        tool = case.tool
        edits = tool.nest({path: typed(tool, path, case.proposed[path]) for path in case.edited})
        context = _resolved(self.context, case.attempt)
        request = decider.request(
            case.user, tool.name, edits, suggested=case.arguments, session=case.session, context=context
        )
        has_budget = budgets.spans(decider.rulebook.in_force(case.user, tool.name))
        return decider.plan(replace(request, reservation=case.reservation) if has_budget else request)

    def _unanswered(self, case: Case, plan: Plan) -> Ruling | None:
        """A refusal, if the agent comes back unchanged from a question that the user has not answered."""
        for path, confirming in self.ledger.unchanged(case).items():
            if is_no_answer(case, path, confirming):
                self.ledger.hold(case, path)
                return unanswered(case, plan.decision, path)
        return None

    def _confirmed(self, decider: Decider, case: Case, plan: Plan) -> Plan:
        """Apply a bare yes or no to the confirmation that the agent passed on."""
        if not case.said or polar(case.said[-1]) is None:
            return plan
        candidates, question = dict(plan.request.suggested), plan.question
        if question and question.strategy is Strategy.CONFIRM:
            candidates[question.argument] = question.options[0]
        for path, value in candidates.items():
            if plan.sources.get(path) is not Basis.USER and self.ledger.awaits(case, path, value):
                confirmation = Question(path, Strategy.CONFIRM, (value,), "")
                plan = decider.answer(replace(plan.decision, question=confirmation), case.said[-1])
        return plan

    def _unknown(self, decider: Decider, attempt: Attempt, user: str) -> Ruling:
        """Rule on a tool that the engine does not know. It runs unchecked, unless a rule is about it."""
        rules = [r for r in decider.rulebook.accepted(user) if covers(decider.tools, r.tool, attempt.tool)]
        rules = [rule for rule in rules if not expired(rule, decider.journal.now())]
        denials = [denial(rule) for rule in rules if rule.expression == DENIED]
        if denials:
            return Ruling(Action.BLOCK, attempt, attempt.arguments, refusal(denials))
        if attempt.tool == remembering.NAME and not self.shadow:
            return self._remember(decider, attempt, user)
        if rules:
            raise InvalidInput(f"There are rules for {brief(attempt.tool)}, but its schema is unknown.")
        return Ruling(Action.RUN, attempt, attempt.arguments)

    def _remember(self, decider: Decider, attempt: Attempt, user: str) -> Ruling:
        session, turns = self._conversation(attempt, user)
        arguments = validate.mapping(attempt.arguments, "arguments")
        try:
            message = remembering.remembered(decider.journal, user, session, turns, arguments)
        except InvalidInput as error:  # Unlike a forbidden call, this one may be corrected and tried again.
            return Ruling(Action.BLOCK, attempt, arguments, f"[Penchant] {error}")
        return Ruling(Action.NOTED, attempt, arguments, message)


def _resolved(option: Any, attempt: Attempt) -> Any:
    return option(*attempt.host) if callable(option) else option
