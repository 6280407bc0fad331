"""The one gate that every integration puts before a tool: ``admit`` a call, run it, then ``learn``."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from inspect import isawaitable, iscoroutinefunction
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from penchant import validate
from penchant.constraints.conditions import DENIED, denial
from penchant.engine import budgets, reservations
from penchant.engine.attribution import in_schema
from penchant.engine.binding import covers, expired
from penchant.engine.decision import Basis, Decision, Question
from penchant.engine.engine import Engine
from penchant.engine.states import Strategy
from penchant.engine.threads import threaded
from penchant.errors import InvalidInput, PenchantError, StoreError, brief
from penchant.evidence import digest
from penchant.evidence.transcripts import Role
from penchant.integrations import remembering, running
from penchant.integrations.answers import answered, is_no_answer, unanswered, withdrawn
from penchant.integrations.case import Case, open_case, turns_of
from penchant.integrations.judge import apply_mentions, judge, keep
from penchant.integrations.learning import lessons
from penchant.integrations.ledger import Ledger
from penchant.integrations.listener import Choice, Listener
from penchant.integrations.preparing import prepared
from penchant.integrations.ruling import Action, Attempt, Ruling, asking, refusal
from penchant.language import own_words, polar, without_quotes

if TYPE_CHECKING:
    from penchant.integrations.received import Invocation

Name = str | Callable[..., str]
Shadow = bool | Callable[[Ruling], object] | list[Ruling] | logging.Logger
OnDoubt = Literal["keep", "ask"] | None

log = logging.getLogger("penchant")


class Options(TypedDict, total=False):
    """What every integration passes on to its ``Gate``."""

    session: Name | None
    context: Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None
    ask: Callable[..., Any] | None
    shadow: Shadow
    reader: Choice
    on_doubt: OnDoubt
    speaker: Name | None


class Gate:
    """Fills, checks, blocks, asks and learns. Safe to share between threads and users.

    Args:
        user: Whose call it is. This, ``session`` and ``context`` are values, or functions of an
            attempt's ``host``. They never see the model's arguments.
        ask: Puts a ``Question`` to the user and returns the answer, or ``None`` if they do not mind.
            "cancel" stops the call. Without it, the question goes to the agent in place of the tool's result.
        shadow: Change nothing and store nothing, but give each ``Ruling`` to this function, list or
            logger. ``True`` is the logger ``penchant.shadow``.
        reader: ``"llm"`` to have the engine's model read what is not plainly spelled, or a ``Reader``.
        on_doubt: Whether to ``"keep"`` a value that clashes with a habit, or to ``"ask"``, when it cannot be
            told whether the user asked for it. By default it asks only where no words can be seen.
        speaker: The user's ``name`` in the messages of a group chat, if that is not ``user``.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        user: Name,
        session: Name | None = None,
        context: Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None = None,
        ask: Callable[..., Any] | None = None,
        shadow: Shadow = False,
        reader: Choice = None,
        on_doubt: OnDoubt = None,
        speaker: Name | None = None,
    ) -> None:
        if not isinstance(engine, Engine):
            raise InvalidInput(f"Expected an Engine, not {brief(engine)}.")
        if ask is not None and not callable(ask):
            raise InvalidInput(f"ask must be a function, not {brief(ask)}.")
        if on_doubt not in (None, "keep", "ask"):
            raise InvalidInput(f'on_doubt must be "keep" or "ask", not {brief(on_doubt)}.')
        self._listener, self._on_doubt, self._speaker = Listener(engine, reader), on_doubt, speaker
        self.engine, self._ask, self._record = engine, ask, _recorder(shadow)
        self._user = user if callable(user) else validate.name(user, "user")
        self._session, self._context, self._ledger = session, context, Ledger()

    @property
    def shadow(self) -> bool:
        return self._record is not None

    def prepare(self, definitions: Any) -> Any:
        """The tool definitions to show the agent's model, in the shape that they came in.

        Preferences become optional, and one added argument lets the model quote the words behind each value.
        The gate removes it before the tool runs. In shadow mode nothing is changed.
        """
        return definitions if self.shadow else prepared(self.engine, definitions)

    def admit(self, attempt: Attempt) -> Ruling:
        """Review a call, and put its questions to the user, or else to the agent."""
        ruling = self.review(attempt)
        while self._ask and ruling.question:
            if iscoroutinefunction(self._ask):
                raise InvalidInput("An async ask function needs an async tool or agent.")
            ruling = self.answer(ruling, self._ask(ruling.question, *attempt.host))
        return self.relay(ruling)

    async def aadmit(self, attempt: Attempt) -> Ruling:
        ruling = await self.areview(attempt)
        while self._ask and ruling.question:
            # A plain function may wait for a person, and an async one only makes its coroutine there.
            reply = await threaded(self._ask)(ruling.question, *attempt.host)
            ruling = await self.aanswer(ruling, await reply if isawaitable(reply) else reply)
        return await self.arelay(ruling) if ruling.question else ruling

    def review(self, attempt: Attempt) -> Ruling:
        """The first ruling on a call. Follow a question with ``answer`` or ``relay``."""
        if self._record is None:
            return self._reserving(attempt, lambda: self._review(attempt))
        try:
            self._record(_failing_closed(attempt, lambda: self._review(attempt)))
        except Exception:  # Whatever goes wrong in shadow mode, the agent must not notice.
            log.exception("Shadow mode could not record a call of %s.", attempt.tool)
        return Ruling(Action.RUN, attempt, attempt.arguments)

    def answer(self, ruling: Ruling, value: Any, question: Question | None = None) -> Ruling:
        """Take the user's answer, a value or their words, to the ruling's question or an earlier one."""
        case, decision, question = ruling._case, ruling.decision, question or ruling.question
        if case is None or decision is None or question is None:
            raise InvalidInput("This ruling has no question to answer.")
        return self._reserving(ruling.attempt, lambda: answered(self.engine, case, decision, question, value))

    def relay(self, ruling: Ruling) -> Ruling:
        """Hand a question to the agent. If it has had this one before, go on without the answer."""
        return self._reserving(ruling.attempt, lambda: self._relay(ruling)) if ruling.question else ruling

    def recheck(self, ruling: Ruling, arguments: Mapping[str, Any]) -> Ruling:
        """Check a call again that was edited, or kept waiting, after it was admitted."""
        arguments = without_quotes(arguments) if isinstance(arguments, Mapping) else arguments
        return _failing_closed(ruling, lambda: running.rechecked(self.engine, ruling, arguments))

    def release(self, ruling: Ruling) -> None:
        """Give back what a call reserved of a budget. Only for a tool that certainly did not act."""
        try:
            if ruling._reservation is not None:
                reservations.release(self.engine, ruling._reservation)
        except PenchantError as error:  # It then stays spent, which breaks no rule.
            log.error("A reservation for %s could not be released: %s", ruling.attempt.tool, error)

    def learn(self, ruling: Ruling) -> None:
        """Record a call that has succeeded: the user's choices and statements, and the habits followed."""
        if not ruling.runs or (case := ruling._case) is None or (decision := ruling.decision) is None:
            return
        self._ledger.close(case, decision)
        try:
            records = lessons(self.engine, case, decision, ruling.arguments)
            if ruling._reservation is not None:
                records.append(reservations.settlement(self.engine, ruling._reservation))
            self.engine._append(records)
        except PenchantError as error:  # The tool has run. An error now would make the agent run it twice.
            log.error("A call of %s ran, but could not be recorded: %s", decision.tool, error)

    areview, aanswer, arelay = threaded(review), threaded(answer), threaded(relay)
    arecheck, alearn, arelease = threaded(recheck), threaded(learn), threaded(release)

    def _start(self, ruling: Ruling, invocation: Callable[[], "Invocation"]) -> Ruling:
        """Check what a Python tool is about to receive. Unless it may run, its reservation is released."""
        try:
            last = _failing_closed(ruling, lambda: running.started(self.engine, ruling, invocation))
        except Exception:  # The arguments do not fit the function, so its body is never entered.
            self.release(ruling)
            raise
        if not last.runs:
            self.release(ruling)
        return last

    _astart = threaded(_start)

    def _reserving(self, attempt: Attempt, rule: Callable[[], Ruling]) -> Ruling:
        return _failing_closed(attempt, lambda: running.reserved(self.engine, rule()))

    def _review(self, attempt: Attempt) -> Ruling:
        engine, user = self.engine, validate.name(_resolved(self._user, attempt), "user")
        speaker = _resolved(self._speaker, attempt)
        if attempt.tool not in engine.tools:
            return self._unknown(attempt, user, speaker)
        case = open_case(engine.tools[attempt.tool], attempt, user, speaker)
        session = self._session_of(attempt, user, case.said)
        case = replace(case, reservation=running.reservation_name(case, session))
        first = self._first_decision(user, case, session)
        asks = self._on_doubt == "ask" or (self._on_doubt is None and case.is_wordless)
        case = replace(case, asks=asks, pending=self._ledger.pending(case, first))
        case = self._listener.hear(engine, case, first)
        if held := self._held(case, first):
            return held
        case, decision = apply_mentions(engine, case, first)
        return judge(engine, case, self._confirmed(case, decision, case.said[-1]) if case.said else decision)

    def _unknown(self, attempt: Attempt, user: str, speaker: str | None) -> Ruling:
        """A tool that the engine does not know runs unchecked, unless a rule is about it."""
        engine, is_ours = self.engine, attempt.tool == remembering.NAME and not self.shadow
        rules = [r for r in engine._rules(user) if covers(engine.tools, r.tool, attempt.tool)]
        rules = [rule for rule in rules if not expired(rule, engine._now())]
        if denials := [denial(rule) for rule in rules if rule.expression == DENIED]:
            return Ruling(Action.BLOCK, attempt, attempt.arguments, refusal(denials))
        if is_ours:
            return self._remember(attempt, user, speaker)
        if rules:
            raise InvalidInput(f"There are rules for {brief(attempt.tool)}, but its schema is unknown.")
        return Ruling(Action.RUN, attempt, attempt.arguments)

    def _first_decision(self, user: str, case: Case, session: str) -> Decision:
        """The decision if every value that the model wrote were a guess."""
        tool, attempt = case.tool, case.attempt
        edits = {path: case.proposed[path] for path in case.edited}
        edits |= {p: in_schema(tool.arguments[p].domain, v) for p, v in edits.items() if p in tool.arguments}
        has_budget = budgets.spans(self.engine._in_force(user, tool.name))
        return self.engine._decide(
            user,
            tool.name,
            tool.nest(edits),
            suggested=case.arguments,
            session=session,
            context=_resolved(self._context, attempt),
            reservation=case.reservation if has_budget else None,
        )

    def _held(self, case: Case, decision: Decision) -> Ruling | None:
        """A refusal, if the agent comes back from a question that the user has cancelled or not answered."""
        if refused := withdrawn(case, decision):
            return refused
        for path, confirming in self._ledger.unchanged(case, decision).items():
            if is_no_answer(case, path, confirming):
                self._ledger.hold(case, decision, path)
                return unanswered(case, decision, path)
        return None

    def _remember(self, attempt: Attempt, user: str, speaker: str | None) -> Ruling:
        turns = turns_of(attempt, user, speaker)
        said = [own_words(turn.text) for turn in turns if turn.role is Role.USER]
        arguments = validate.mapping(attempt.arguments, "arguments")
        session = self._session_of(attempt, user, said)
        try:
            message = remembering.remembered(self.engine, user, session, turns, arguments)
        except InvalidInput as error:  # Unlike a forbidden call, this one may be corrected and tried again.
            return Ruling(Action.BLOCK, attempt, arguments, f"[Penchant] {error}")
        return Ruling(Action.NOTED, attempt, arguments, message)

    def _session_of(self, attempt: Attempt, user: str, said: Sequence[str] | None) -> str:
        """A conversation without a name is known by its day and its opening, on any worker."""
        if named := _resolved(self._session, attempt) or attempt.session:
            return validate.name(named, "session")
        return digest(datetime.now(UTC).date().isoformat(), said[0]) if said else self._ledger.sitting(user)

    def _confirmed(self, case: Case, decision: Decision, words: str) -> Decision:
        """A bare yes or no names no value, but it answers the confirmation that the agent passed on."""
        if polar(words) is None:
            return decision
        candidates = dict(decision._request.suggested)
        if (question := decision.question) and question.strategy is Strategy.CONFIRM:
            candidates[question.argument] = question.options[0]
        for path, value in candidates.items():
            if decision.sources.get(path) is not Basis.USER and self._ledger.awaits(
                case, decision, path, value
            ):
                confirmation = Question(path, Strategy.CONFIRM, (value,), "")
                decision = self.engine.answer(replace(decision, question=confirmation), words)
        return decision

    def _relay(self, ruling: Ruling) -> Ruling:
        while (question := ruling.question) and (case := ruling._case) and (decision := ruling.decision):
            if not self._ledger.hand_over(case, decision, question):
                break
            path = question.argument
            if decision.violations or path in case.asked:
                return replace(ruling, message=asking(question, decision.violations, again=True))
            if path in decision.overruled and path not in case.found.unasked:
                # The agent may have asked and may not, so its value stands but teaches nothing.
                decision = keep(self.engine, decision, [path])
            else:
                decision = self.engine.answer(decision, None)
            ruling = judge(self.engine, replace(case, asked=(*case.asked, path)), decision)
        return ruling


def _failing_closed(about: Attempt | Ruling, rule: Callable[[], Ruling]) -> Ruling:
    """A refusal in place of any error. It keeps an earlier ruling's reservation, so that can be released."""
    attempt, held = (about.attempt, about._reservation) if isinstance(about, Ruling) else (about, None)
    try:
        return rule()
    except StoreError as error:  # Its text may name a file or a server, which is not for the model.
        log.error("A call of %s was blocked: %s", attempt.tool, error)
        message = "[Penchant] The call was not run, since the user's rules cannot be read now. Tell the user."
    except PenchantError as error:
        message = refusal([str(error)])
    return Ruling(Action.BLOCK, attempt, attempt.arguments, message, _reservation=held)


def _resolved(option: Any, attempt: Attempt) -> Any:
    return option(*attempt.host) if callable(option) else option


def _recorder(shadow: Shadow) -> Callable[[Ruling], object] | None:
    if shadow is False or shadow is None:
        return None
    if isinstance(shadow, bool | logging.Logger):
        logger = logging.getLogger("penchant.shadow") if isinstance(shadow, bool) else shadow
        return lambda ruling: logger.info("%s", json.dumps(ruling.to_dict(), default=str))
    if isinstance(shadow, list):
        return shadow.append
    if not callable(shadow):
        raise InvalidInput(f"shadow must be True, a function, a list or a logger, not {brief(shadow)}.")
    return shadow
