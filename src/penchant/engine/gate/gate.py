"""The one gate that every integration puts before a tool: ``admit`` a call, run it, then ``learn``."""

import json
import logging
from collections.abc import Callable, Mapping
from inspect import isawaitable, iscoroutinefunction
from typing import Any, TypedDict

from penchant import validate
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Question
from penchant.engine.engine import Engine
from penchant.engine.gate import running
from penchant.engine.gate.answers import answered
from penchant.engine.gate.case import Attempt
from penchant.engine.gate.learning import lessons
from penchant.engine.gate.listener import Listener, ReaderOption
from penchant.engine.gate.preparing import prepared
from penchant.engine.gate.review import Context, Name, OnDoubt, Reviewer
from penchant.engine.gate.ruling import Action, Ruling, refusal
from penchant.engine.rules import reservations
from penchant.engine.threads import threaded
from penchant.errors import InvalidInput, PenchantError, StoreError, brief
from penchant.language import without_quotes

Shadow = bool | Callable[[Ruling], object] | list[Ruling] | logging.Logger

log = logging.getLogger("penchant")


class Options(TypedDict, total=False):
    """What every integration passes on to its ``Gate``."""

    session: Name | None
    context: Context
    ask: Callable[..., Any] | None
    shadow: Shadow
    reader: ReaderOption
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
        context: Context = None,
        ask: Callable[..., Any] | None = None,
        shadow: Shadow = False,
        reader: ReaderOption = None,
        on_doubt: OnDoubt = None,
        speaker: Name | None = None,
    ) -> None:
        if not isinstance(engine, Engine):
            raise InvalidInput(f"Expected an Engine, not {brief(engine)}.")
        if ask is not None and not callable(ask):
            raise InvalidInput(f"ask must be a function, not {brief(ask)}.")
        if on_doubt not in (None, "keep", "ask"):
            raise InvalidInput(f'on_doubt must be "keep" or "ask", not {brief(on_doubt)}.')
        self.engine, self._ask, self._record = engine, ask, _recorder(shadow)
        self._reviewer = Reviewer(
            listener=Listener(engine.llm, reader),
            user=user if callable(user) else validate.name(user, "user"),
            session=session,
            context=context,
            speaker=speaker,
            on_doubt=on_doubt,
            shadow=self.shadow,
        )

    @property
    def shadow(self) -> bool:
        return self._record is not None

    def prepare(self, definitions: Any) -> Any:
        """The tool definitions to show the agent's model, in the shape that they came in.

        Preferences become optional, and one added argument lets the model quote the words behind each value.
        The gate removes it before the tool runs. In shadow mode nothing is changed.
        """
        return definitions if self.shadow else prepared(self._decider, definitions)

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
        return self._reserving(
            ruling.attempt, lambda: answered(self._decider, self.engine.llm, case, decision, question, value)
        )

    def relay(self, ruling: Ruling) -> Ruling:
        """Hand a question to the agent. If it has had this one before, go on without the answer."""
        return (
            self._reserving(ruling.attempt, lambda: self._reviewer.relay(self._decider, ruling))
            if ruling.question
            else ruling
        )

    def recheck(self, ruling: Ruling, arguments: Mapping[str, Any]) -> Ruling:
        """Check a call again that was edited, or kept waiting, after it was admitted."""
        arguments = without_quotes(arguments) if isinstance(arguments, Mapping) else arguments
        return _failing_closed(ruling, lambda: running.rechecked(self._decider, ruling, arguments))

    def start(self, ruling: Ruling, receive: running.Receive) -> Ruling:
        """Check what a Python tool is about to receive. Unless it may run, its reservation is released."""
        try:
            last = _failing_closed(ruling, lambda: running.started(self._decider.rulebook, ruling, receive))
        except Exception:  # The arguments do not fit the function, so its body is never entered.
            self.release(ruling)
            raise
        if not last.runs:
            self.release(ruling)
        return last

    def release(self, ruling: Ruling) -> None:
        """Give back what a call reserved of a budget. Only for a tool that certainly did not act."""
        try:
            if ruling._reservation is not None:
                reservations.release(self._decider.rulebook, ruling._reservation)
        except PenchantError as error:  # It then stays spent, which breaks no rule.
            log.error("A reservation for %s could not be released: %s", ruling.attempt.tool, error)

    def learn(self, ruling: Ruling) -> None:
        """Record a call that has succeeded: the user's choices and statements, and the habits followed."""
        case, decision = ruling._case, ruling.decision
        if not ruling.runs or case is None or decision is None:
            return
        self._reviewer.ledger.close(case)
        try:
            records = lessons(self._decider, case, decision, ruling.arguments)
            if ruling._reservation is not None:
                records.append(reservations.settlement(self._decider.rulebook, ruling._reservation))
            self._decider.journal.append(records)
        except PenchantError as error:  # The tool has run. An error now would make the agent run it twice.
            log.error("A call of %s ran, but could not be recorded: %s", decision.tool, error)

    areview, aanswer, arelay, astart = threaded(review), threaded(answer), threaded(relay), threaded(start)
    arecheck, alearn, arelease = threaded(recheck), threaded(learn), threaded(release)

    def _reserving(self, attempt: Attempt, rule: Callable[[], Ruling]) -> Ruling:
        return _failing_closed(attempt, lambda: running.reserved(self._decider.rulebook, rule()))

    def _review(self, attempt: Attempt) -> Ruling:
        return self._reviewer.review(self._decider, attempt)

    @property
    def _decider(self) -> Decider:
        return self.engine._decider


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
