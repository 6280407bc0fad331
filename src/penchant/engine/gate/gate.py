"""The one gate that every integration puts before a tool: ``admit`` a call, run it, then ``learn``."""

import logging
import os
from collections.abc import Callable, Mapping
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from typing import Any, TypedDict, get_args

from penchant import validate
from penchant.engine import telemetry
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Question
from penchant.engine.engine import Engine
from penchant.engine.gate import running, watching
from penchant.engine.gate.answers import answered
from penchant.engine.gate.case import Attempt, DoubtPolicy
from penchant.engine.gate.learning import lessons, shadow_lessons
from penchant.engine.gate.listener import Listener, ReaderOption
from penchant.engine.gate.preparing import prepared
from penchant.engine.gate.review import Context, Name, OnDoubt, Reviewer
from penchant.engine.gate.ruling import Action, Ruling, refusal
from penchant.engine.gate.watching import Shadow, watcher_of
from penchant.engine.rules import reservations
from penchant.engine.shadowing import ShadowStore
from penchant.engine.telemetry import traced
from penchant.engine.threads import threaded
from penchant.errors import InvalidInput, PenchantError, StoreError, brief
from penchant.evidence import Call, Record
from penchant.language import without_quotes

log = logging.getLogger("penchant")


class Options(TypedDict, total=False):
    """What every integration passes on to its ``Gate``."""

    session: Name | None
    context: Context
    ask: Callable[..., Any] | None
    shadow: Shadow
    shadow_store: Any
    on_ruling: Shadow | None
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
        shadow_store: A store that shadow mode learns into. It gets a copy of each user's history and rules.
        on_ruling: A function, list or logger that is given every ``Ruling``, in live mode too.
        reader: ``"llm"`` to have the engine's model read what is not plainly spelled, or a ``Reader``.
        on_doubt: Whether to ``"keep"`` a value that clashes with a habit, or to ``"ask"``, when it cannot be
            told whether the user asked for it. By default it asks only where no words can be seen.
            ``"ask_early"`` also asks if the value goes against a likeliest one that is no habit yet.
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
        shadow_store: Any = None,
        on_ruling: Shadow | None = None,
    ) -> None:
        if not isinstance(engine, Engine):
            raise InvalidInput(f"Expected an Engine, not {brief(engine)}.")
        if ask is not None and not callable(ask):
            raise InvalidInput(f"ask must be a function, not {brief(ask)}.")
        if on_doubt not in (None, *get_args(DoubtPolicy)):
            raise InvalidInput(f'on_doubt must be "keep", "ask" or "ask_early", not {brief(on_doubt)}.')
        in_shadow, in_any_mode = watcher_of(shadow, "shadow"), watcher_of(on_ruling, "on_ruling")
        self.engine, self._ask, self._is_shadow = engine, ask, in_shadow is not None
        self._watchers = [watcher for watcher in (in_shadow, in_any_mode) if watcher]
        self._own_store = _shadow_store(engine, shadow_store, self.shadow)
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
        return self._is_shadow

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

    @traced
    def review(self, attempt: Attempt) -> Ruling:
        """The first ruling on a call. Follow a question with ``answer`` or ``relay``."""
        if not self.shadow:
            return self._seen(self._reserving(attempt, lambda: self._review(attempt)))
        try:
            unused = self._seen(_failing_closed(attempt, lambda: self._review(attempt)))
        except Exception:  # Whatever goes wrong in shadow mode, the agent must not notice.
            log.exception("Shadow mode could not record a call of %s.", attempt.tool)
            unused = None
        return Ruling(Action.RUN, attempt, attempt.arguments, _in_shadow=unused if self._own_store else None)

    @traced
    def answer(self, ruling: Ruling, value: Any, question: Question | None = None) -> Ruling:
        """Take the user's answer, a value or their words, to the ruling's question or an earlier one."""
        case, decision, question = ruling._case, ruling.decision, question or ruling.question
        if case is None or decision is None or question is None:
            raise InvalidInput("This ruling has no question to answer.")
        following = partial(answered, self._decider, self.engine.llm, case, decision, question, value)
        return self._seen(self._reserving(ruling.attempt, following))

    @traced
    def relay(self, ruling: Ruling) -> Ruling:
        """Hand a question to the agent. If it has had this one before, go on without the answer."""
        if not ruling.question:
            return ruling
        return self._seen(
            self._reserving(ruling.attempt, lambda: self._reviewer.relay(self._decider, ruling)), ruling
        )

    @traced
    def recheck(self, ruling: Ruling, arguments: Mapping[str, Any]) -> Ruling:
        """Check a call again that was edited, or kept waiting, after it was admitted."""
        arguments = without_quotes(arguments) if isinstance(arguments, Mapping) else arguments
        return self._seen(
            _failing_closed(ruling, lambda: running.rechecked(self._decider, ruling, arguments)), ruling
        )

    @traced
    def start(self, ruling: Ruling, receive: running.Receive) -> Ruling:
        """Check what a Python tool is about to receive. Unless it may run, its reservation is released."""
        try:
            last = _failing_closed(ruling, lambda: running.started(self._decider.rulebook, ruling, receive))
        except Exception:  # The arguments do not fit the function, so its body is never entered.
            self.release(ruling)
            raise
        if not last.runs:
            self.release(ruling)
        return self._seen(last, ruling)

    def release(self, ruling: Ruling) -> None:
        """Give back what a call reserved of a budget. Only for a tool that certainly did not act."""
        try:
            if ruling._reservation is not None:
                reservations.release(self._decider.rulebook, ruling._reservation)
        except PenchantError as error:  # It then stays spent, which breaks no rule.
            log.error("A reservation for %s could not be released: %s", ruling.attempt.tool, error)

    @traced
    def learn(self, ruling: Ruling, *, strict: bool = False) -> None:
        """Record a call that has succeeded: the user's choices and statements, and the habits followed.

        A failure is only logged, unless ``strict``, since an error would make an agent run the tool twice.
        """
        about = ruling._in_shadow or ruling
        case, decision = about._case, about.decision
        if not ruling.runs or case is None or decision is None:
            return
        self._reviewer.ledger.close(case)
        try:
            if self.shadow:
                self._decider.journal.append(shadow_lessons(self._decider, case, decision))
            else:
                self._record(ruling, lessons(self._decider, case, decision, ruling.arguments))
        except PenchantError as error:
            if strict:
                raise
            log.error("A call of %s ran, but could not be recorded: %s", decision.tool, error)

    areview, aanswer, arelay, astart = threaded(review), threaded(answer), threaded(relay), threaded(start)
    arecheck, alearn, arelease = threaded(recheck), threaded(learn), threaded(release)

    def _reserving(self, attempt: Attempt, rule: Callable[[], Ruling]) -> Ruling:
        return _failing_closed(attempt, lambda: running.reserved(self._decider.rulebook, rule()))

    def _record(self, ruling: Ruling, records: list[Record]) -> None:
        if ruling._reservation is not None:
            records.append(reservations.settlement(self._decider.rulebook, ruling._reservation))
        if self._decider.journal.append(records) and isinstance(records[0], Call):
            telemetry.count_outcomes(records[0])

    def _review(self, attempt: Attempt) -> Ruling:
        if self._own_store:
            self._own_store.follow(self.engine._decider, self._reviewer.user_of(attempt))
        return self._reviewer.review(self._decider, attempt)

    def _seen(self, ruling: Ruling, earlier: Ruling | None = None) -> Ruling:
        """Make a ruling known, unless it only repeats an ``earlier`` one."""
        gists = [r and (r.action, r.question, r.runs and r.arguments) for r in (ruling, earlier)]
        if gists[0] != gists[1]:
            watching.announce(self._decider, ruling, self._watchers, shadow=self.shadow)
            if self._own_store or not self.shadow:
                watching.note(self._decider.journal, ruling, shadow=self.shadow)
        return ruling

    @property
    def _decider(self) -> Decider:
        return self._own_store.twin_of(self.engine._decider) if self._own_store else self.engine._decider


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


def _shadow_store(engine: Engine, target: Any, is_shadow: bool) -> ShadowStore | None:
    """The engine keeps it, so that its gates share one and ``forget`` reaches it."""
    if target is None:
        return None
    if not is_shadow:
        raise InvalidInput("shadow_store is for shadow mode: set shadow too.")
    key = os.fspath(target) if isinstance(target, str | os.PathLike) else id(target)
    with engine._changing:
        if key not in engine._shadows:
            engine._shadows[key] = ShadowStore(target, engine.store)
        return engine._shadows[key]
