"""The engine's verbs. Each checks its input, then hands over to a pure function or to the log."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from penchant import validate
from penchant.constraints import Verdict
from penchant.constraints.conditions import DENIED
from penchant.engine import binding, budgets, outcomes, rules, spending, statements, typos
from penchant.engine.belief import Belief
from penchant.engine.core import Core
from penchant.engine.decision import Decision
from penchant.engine.imported_rules import conflicts
from penchant.engine.profile import Hypothesis, Profile, Timeline, hypotheses, profile, timeline
from penchant.engine.reasoning import Reasoning
from penchant.engine.threads import threaded
from penchant.erasable import erase_caches
from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence import Call, Mark, Record, Rule, Source, Stance, Statement, Status, to_dict
from penchant.evidence.standing import current

if TYPE_CHECKING:
    from penchant.logs.importing import ImportReport

When = datetime | str | None
Arguments = Mapping[str, Any]


class Engine(Reasoning):
    """A model of each user's preferences over a set of tools. Safe to share between threads.

    Args:
        tools: Definitions in any provider's shape, typed functions or pydantic models, or a file of them.
        store: ``None`` for memory, a path for SQLite, or a ``postgresql://`` URL.
        llm: A litellm model name or an adapter. Only ``ingest``, ``complete`` and ``reflect`` need one.
        prior: What ``penchant.fit`` learned, or the path that it was saved to.
        policy: Thresholds and costs.
        edges: Links from arguments to traits, or a file of them. They override the built-in ones.
        transfer: ``False`` keeps every argument's evidence to itself.
        aliases: The present name of each renamed tool or ``tool.argument``, by its old one.

    Each method that may wait has an async twin whose name starts with ``a``, such as ``adecide``.
    """

    def observe(
        self,
        user: str,
        tool: str,
        arguments: Arguments,
        *,
        session: str | None = None,
        at: When = None,
        source: str = "user",
        context: Arguments | None = None,
        id: str | None = None,
    ) -> str:
        """Record a call, and return its id. The same ``id`` counts once, as does a slot in one session."""
        call = Call(
            id=_new_id() if id is None else validate.name(id, "id"),
            user=validate.name(user, "user"),
            at=self._when(at),
            tool=self.tools.tool(tool).name,
            arguments=validate.mapping(arguments, "arguments"),
            session=None if session is None else validate.name(session, "session"),
            source=validate.member(Source, source, "source"),
            context=validate.mapping(context, "context"),
        )
        self._append([call])
        typos.warn_of_call(self.tools[call.tool], call.arguments)
        return call.id

    def tell(
        self,
        user: str,
        tool: str | None = None,
        argument: str | None = None,
        value: Any = None,
        *,
        trait: str | None = None,
        stance: str = "prefer",
        at: When = None,
        context: Arguments | None = None,
        expires: When = None,
    ) -> str:
        """Record that the user prefers or avoids a value, in ``context`` alone if one is given.

        It is about a tool's argument, or else about a ``trait``, and holds until it ``expires``.
        """
        said = Statement(
            id=_new_id(),
            user=validate.name(user, "user"),
            at=self._when(at),
            tool=tool,
            argument=validate.name(argument if trait is None else trait, "argument or trait"),
            value=validate.plain(value, "value"),
            stance=validate.member(Stance, stance, "stance"),
            context=validate.mapping(context, "context"),
            expires=None if expires is None else validate.moment(expires, "expires"),
        )
        if (trait is None) == (tool is None) or (trait is not None and argument is not None):
            raise InvalidInput("A statement is about either a tool's argument or a trait: give one of them.")
        self._append([said := statements.checked(self, said)])
        statements.warn_if_idle(self, said)
        return said.id

    def require(
        self,
        user: str | None,
        tool: str | None,
        rule: str,
        *,
        reason: str | None = None,
        trait: str | None = None,
        expires: When = None,
    ) -> str:
        """Accept a hard rule, for everybody if ``user`` is ``None``, and return its id.

        ``tool`` may be a pattern such as ``github_*``. With ``trait`` in its place, the rule binds every
        argument that is linked to that common value.
        """
        until = None if expires is None else validate.moment(expires, "expires")
        new = rules.new_rule(
            self.tools,
            self._all_links,
            _owner(user),
            tool,
            rule,
            trait=trait,
            reason=reason,
            expires=until,
            at=self._now(),
        )
        self._bind(new, self._history(new.user).standing.get(new.id))
        self._warn_if_orphaned(new)
        return new.id

    def deny(self, user: str | None, tool: str, *, reason: str | None = None, expires: When = None) -> str:
        """Let no call of a tool, or of a pattern's tools, run. Returns the rule's id."""
        return self.require(user, validate.name(tool, "tool"), DENIED, reason=reason, expires=expires)

    def accept(self, user: str | None, id: str) -> None:
        """Make a proposed rule binding."""
        found = self._find(user, id)
        if not isinstance(found, Rule):
            raise InvalidInput(f"{brief(id)} is a {found.kind}, and only a rule can be accepted.")
        self._bind(found, found)

    def ingest(
        self,
        user: str,
        messages: Sequence[Any],
        *,
        session: str | None = None,
        at: When = None,
        speaker: str | None = None,
    ) -> list[Record]:
        """Extract evidence and proposed rules from a chat transcript, all or nothing.

        ``speaker`` is the user's ``name`` in a group chat's messages, if that is not ``user``.
        """
        from penchant.engine.ingest import ingest

        return ingest(self, user, messages, session=session, at=at, speaker=speaker)

    def import_log(
        self,
        log: str | os.PathLike[str] | Iterable[Any],
        *,
        columns: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        replace: bool = False,
        on_progress: Callable[[int], object] | None = None,
    ) -> "ImportReport":
        """Store a log of calls, or what ``export`` gave, all or nothing. Twice counts as once.

        ``replace`` retracts rows that were imported before with other ``columns``.
        """
        from penchant.logs.importing import import_log

        self._check_open()
        return import_log(
            self._store,
            self.tools,
            log,
            columns=columns,
            day_first=day_first,
            on_progress=on_progress,
            replace=replace,
            find_conflicts=lambda ids: conflicts(self._store, self.tools, self._all_links, ids),
        )

    def decide(
        self,
        user: str,
        tool: str,
        arguments: Arguments | None = None,
        *,
        suggested: Arguments | None = None,
        session: str | None = None,
        at: When = None,
        context: Arguments | None = None,
    ) -> Decision:
        """Fill in what is established, obey the rules, and ask at most one question.

        ``arguments`` are what the user asked for, and are never rewritten. ``suggested`` are the agent's
        guesses, which stand unless a rule or an established preference says otherwise.
        """
        return self._decide(
            user, tool, arguments, suggested=suggested, session=session, at=at, context=context
        )

    def complete(
        self,
        user: str,
        tool: str,
        arguments: Arguments | None = None,
        *,
        messages: Sequence[Any],
        suggested: Arguments | None = None,
        session: str | None = None,
        at: When = None,
        context: Arguments | None = None,
        speaker: str | None = None,
    ) -> Decision:
        """``decide``, with the LLM to read the request and fill the rest. The rules are checked again."""
        from penchant.engine.complete import complete

        return complete(
            self,
            user,
            tool,
            arguments,
            messages=messages,
            suggested=suggested,
            session=session,
            at=at,
            speaker=speaker,
            **self._guidance(user, tool, messages, context, speaker),
        )

    def answer(self, decision: Decision, value: Any) -> Decision:
        """Record the answer to a decision's question, and return the next decision.

        A confirmation may also be answered "yes" or "no". ``None`` says that the user does not mind.
        Anything longer than such a phrase or a value is for ``reply``.
        """
        tool = self.tools.tool(_checked(decision).tool)
        calls, request = outcomes.answered(tool, decision, validate.plain(value, "value"), self._now())
        following = self._settle(request)
        if not following.violations:  # A value that the rules refuse is not the one that will be chosen.
            self._append(calls)
        return following

    def reply(self, decision: Decision, text: str) -> Decision:
        """``answer``, from the user's own words. The LLM reads them only if they are not plain."""
        from penchant.engine.replies import reply

        return reply(self, _checked(decision), text)

    def word(self, decision: Decision, *, language: str | None = None) -> str:
        """What to say to the user: the LLM's wording if the strategy survives in it, or else a template."""
        from penchant.engine.wording import word

        return word(self, _checked(decision), language)

    def feedback(self, decision: Decision, arguments: Arguments, *, at: When = None) -> str:
        """Record the call that finally ran, once per decision, and return its id."""
        call = self._final_call(_checked(decision), validate.mapping(arguments, "arguments"), at)
        self._append([call])
        typos.warn_of_call(self.tools[call.tool], call.arguments)
        return call.id

    def check(
        self, user: str | None, tool: str, arguments: Arguments, *, context: Arguments | None = None
    ) -> Verdict:
        """Check a whole call against the schema and the accepted rules."""
        return self._check(_owner(user), tool, arguments, validate.mapping(context, "context"))

    def belief(
        self, user: str, tool: str, argument: str, *, at: When = None, context: Arguments | None = None
    ) -> Belief:
        """The posterior for one argument, from the evidence dated up to ``at``."""
        user, found = validate.name(user, "user"), self.tools.tool(tool).argument(argument)
        when, known = self._when(at), validate.mapping(context, "context")
        return self._beliefs(user, self._history(user), [found], when, known)[found.path]

    def timeline(self, user: str, tool: str, argument: str, *, context: Arguments | None = None) -> Timeline:
        """A belief after each item of its evidence, with its change points."""
        found = self.tools.tool(tool).argument(argument)
        return timeline(self, validate.name(user, "user"), found, validate.mapping(context, "context"))

    def profile(self, user: str, *, at: When = None) -> Profile:
        """Every belief, trait and rule of the user."""
        return profile(self, validate.name(user, "user"), self._when(at))

    def hypotheses(self, user: str, *, at: When = None) -> list[Hypothesis]:
        """The user's trait and conditional hypotheses, the most probable first."""
        return hypotheses(self, validate.name(user, "user"), self._when(at))

    def retract(self, user: str | None, id: str) -> None:
        """Undo one item or rule, as if it had never happened. ``export`` still lists it, as retracted."""
        found = self._find(user, id)
        if found.status is not Status.RETRACTED:
            self._mark(found, Status.RETRACTED)

    def export(self, user: str | None) -> list[dict[str, Any]]:
        """One JSON-ready dict for each of the user's items and rules. ``None`` owns everybody's rules.

        The gate's tallies of what ran are among them once there is a budget to count them.
        """
        from copy import deepcopy

        items = self._items(_owner(user))
        rules = (record for record in (*items, *self._items(None)) if isinstance(record, Rule))
        listed = items if budgets.spans(rules) else [item for item in items if not spending.is_tally(item)]
        return [deepcopy(to_dict(record)) for record in listed]

    def forget(self, user: str) -> int:
        """Erase the user, leaving no marker that names them. Returns the number of records erased."""
        self._check_open()
        try:
            return self._store.erase(validate.name(user, "user"))
        finally:
            self._histories.drop(str(user))
            self._omissions.drop(str(user))
            self._checker.clear()
            binding.clear_caches()
            erase_caches()

    aobserve, atell = threaded(observe), threaded(tell)
    arequire, adeny = threaded(require), threaded(deny)
    aaccept, aretract = threaded(accept), threaded(retract)
    aingest, aimport_log, acomplete = threaded(ingest), threaded(import_log), threaded(complete)
    adecide, aanswer, afeedback = threaded(decide), threaded(answer), threaded(feedback)
    areply, aword = threaded(reply), threaded(word)
    acheck, abelief, atimeline = threaded(check), threaded(belief), threaded(timeline)
    aprofile, ahypotheses = threaded(profile), threaded(hypotheses)
    aexport, aforget, aclose = threaded(export), threaded(forget), threaded(Core.close)

    async def __aenter__(self) -> "Engine":
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _check(
        self,
        user: str | None,
        name: str,
        arguments: Arguments,
        context: Arguments,
        reservation: str | None = None,
    ) -> Verdict:
        tool, call = self.tools.tool(name), validate.mapping(arguments, "arguments")

        def likes() -> dict[str, Mapping[Any, float]]:
            if user is None:
                return {}
            known = self._history(user)
            beliefs = self._beliefs(user, known, list(tool.arguments.values()), self._now(), context)
            return {path: belief.probabilities for path, belief in beliefs.items()}

        return self._checker.check(tool, self._binding(user, name, reservation), call, context, likes)

    def _final_call(self, decision: Decision, arguments: Arguments, at: When = None) -> Call:
        tool, request = self.tools.tool(decision.tool), decision._request
        when = self._when(request.at if at is None else at)
        return outcomes.final_call(tool, decision, arguments, self._allowed(request), when)

    def _items(self, user: str | None) -> list[Record]:
        self._check_open()
        return current(self._store.read(user).records)

    def _find(self, user: str | None, id: str) -> Record:
        items = {item.id: item for item in self._items(_owner(user))}
        if (name := validate.name(id, "id")) not in items:
            raise unknown(
                f"item or rule of {'everybody' if user is None else brief(user)}:", id, list(items)[-200:]
            )
        return items[name]

    def _bind(self, rule: Rule, stored: Record | None) -> None:
        if stored is not None and stored.status is Status.ACCEPTED:
            return
        rules.admit(self._checker, self.tools, self._all_links, self._rules(rule.user), rule, self._now())
        for part in binding.on_tools(self.tools, self._all_links, rule):
            for warning in rules.spared_defaults(self._checker, self.tools[part.tool or ""], part):
                logging.getLogger("penchant").warning("%s", warning)
        if stored is None:
            self._append([rule])
        else:
            self._mark(stored, Status.ACCEPTED)

    def _mark(self, record: Record, status: Status) -> None:
        self._append([Mark(id=_new_id(), user=record.user, at=self._now(), status=status, target=record.id)])


def _new_id() -> str:
    return os.urandom(12).hex()


def _owner(user: object) -> str | None:
    return None if user is None else validate.name(user, "user")


def _checked(decision: object) -> Decision:
    if not isinstance(decision, Decision):
        raise InvalidInput(f"Expected a Decision (Decision.from_json restores one), not {brief(decision)}.")
    return decision
