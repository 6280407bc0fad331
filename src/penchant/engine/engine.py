"""The engine's verbs. Each checks its input, then hands over to a pure function or to the log."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from penchant import validate
from penchant.constraints import DENIED, Verdict
from penchant.engine import importing, inspection, reasoning, telemetry
from penchant.engine.assembly import build_model
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.profile import Profile, Timeline
from penchant.engine.deciding import typos
from penchant.engine.deciding.decider import Decider, checked_options
from penchant.engine.deciding.decision import Decision
from penchant.engine.dialogue import statements
from penchant.engine.dialogue.complete import complete
from penchant.engine.dialogue.ingest import ingest
from penchant.engine.dialogue.replies import reply
from penchant.engine.dialogue.wording import word
from penchant.engine.edges import as_links
from penchant.engine.forgetting import forget_part
from penchant.engine.policy import Policy
from penchant.engine.replay import spending
from penchant.engine.replay.journal import CACHE_MB, Journal, new_id
from penchant.engine.replay.rulings import is_ruling_note
from penchant.engine.returned import decided_again
from penchant.engine.rules import binding, budgets, making
from penchant.engine.rules.imported import conflicts
from penchant.engine.rules.rulebook import Rulebook
from penchant.engine.shadowing import ShadowStore
from penchant.engine.telemetry import traced
from penchant.engine.threads import threaded
from penchant.engine.trimming import trimmed
from penchant.erasable import erase_caches
from penchant.errors import NO_LLM, InvalidInput, LLMError, brief, unknown
from penchant.evidence import (
    Call,
    Record,
    Rule,
    Source,
    Stance,
    Statement,
    Status,
    accepted,
    latest_words,
    spoken_by,
    to_dict,
)
from penchant.llm_adapters import LLM, open_llm
from penchant.models import PreferenceModel, Prior
from penchant.reasons import (
    Casebook,
    Factor,
    Hypothesis,
    Precedent,
    describe_factors,
    find_precedents,
    learn_factors,
    reflect,
)
from penchant.stores import Store
from penchant.tools import Catalogue, extended, load_tools, with_aliases
from penchant.vocabulary import build_graph

if TYPE_CHECKING:
    from penchant.logs import ImportReport

T = TypeVar("T")
When = datetime | str | None
Arguments = Mapping[str, Any]


class Engine:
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
        cache_mb: About how much memory to spend on users' replayed histories.
        keep: ``"used"`` stores only what the model and the rules read: no message bodies, quotes or requests.

    Each method that may wait has an async twin whose name starts with ``a``, such as ``adecide``.
    """

    def __init__(
        self,
        tools: Any,
        *,
        store: Any = None,
        llm: str | LLM | None = None,
        prior: Prior | str | os.PathLike[str] | None = None,
        policy: Policy | None = None,
        edges: Any = (),
        transfer: bool = True,
        aliases: Mapping[str, str] | None = None,
        cache_mb: float = CACHE_MB,
        keep: Literal["all", "used"] = "all",
    ) -> None:
        if isinstance(cache_mb, bool) or not isinstance(cache_mb, int | float) or not 0 <= cache_mb < 2**40:
            raise InvalidInput(f"cache_mb must be a number of megabytes from 0, not {brief(cache_mb)}.")
        if keep not in ("all", "used"):
            raise unknown("value of keep:", keep, ("all", "used"))
        catalogue = load_tools(tools) if aliases is None else with_aliases(load_tools(tools), aliases)
        self.llm = open_llm(llm)
        self.prior = Prior.load(prior) if isinstance(prior, str | os.PathLike) else _own(Prior, prior)
        policy = _own(Policy, policy)
        policy.check_patterns(catalogue)
        self._links, self._transfer, self._keep = as_links(catalogue, edges), transfer, keep
        self._shadows: dict[object, ShadowStore] = {}
        self._changing = threading.Lock()
        self._assemble(catalogue, policy, lambda model: Journal(store, model, cache_mb))

    def _assemble(
        self, tools: Catalogue, policy: Policy, journal_of: Callable[[PreferenceModel], Journal]
    ) -> None:
        """Build the parts for some tools. One assignment puts them to use, so no call sees half of them."""
        links = [replace(link, slot=tools.present_slot(link.slot)) for link in self._links]
        model = build_model(tools, self.prior, policy.treats_as_preference, links, self._transfer)
        all_links = partial(build_graph, tools, links=[*self.prior.links, *links])
        rulebook = Rulebook(journal_of(model), (lambda: model.graph) if self._transfer else all_links)
        if self._keep == "used":
            rulebook.journal.trim = partial(trimmed, rulebook)
        self._decider = Decider(rulebook, policy)
        vars(self).pop("graph", None)

    @property
    def tools(self) -> Catalogue:
        return self._decider.tools

    @property
    def _journal(self) -> Journal:
        return self._decider.journal

    @property
    def _rulebook(self) -> Rulebook:
        return self._decider.rulebook

    @property
    def policy(self) -> Policy:
        return self._decider.policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        policy = _own(Policy, policy)
        with self._changing:  # The model is built again, since a policy says which arguments are preferences.
            policy.check_patterns(self.tools)
            self._assemble(self.tools, policy, self._journal.under)

    @property
    def store(self) -> Store:
        """The open store, which another engine may share."""
        return self._journal.store

    @property
    def model(self) -> PreferenceModel:
        """What all users have in common: the catalogue, the links and the prior."""
        return self._decider.model

    @cached_property
    def graph(self) -> Any:
        """The preference graph as a ``networkx.DiGraph``. Changing it does not change the engine."""
        return self.model.graph.to_networkx()

    def close(self) -> None:
        """Release the store. An engine is also a context manager that does this."""
        self._journal.close()
        for shadow in self._shadows.values():
            shadow.close()

    def add_tools(self, definitions: Any, *, aliases: Mapping[str, str] | None = None) -> None:
        """Take more tools, or new definitions of known ones. Their stored history and rules apply.

        A tool that ``aliases`` gives a new name is no longer known by its old one.
        """
        with self._changing:
            tools = extended(self.tools, load_tools(definitions), aliases or {})
            self._assemble(tools, self.policy, self._journal.under)

    @traced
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
        options: Arguments | None = None,
        id: str | None = None,
    ) -> str:
        """Record a call, and return its id. The same ``id`` counts once, as does a slot in one session.

        ``options`` say what was on offer for an argument: a list of values, or the attributes of each.
        """
        when = self._journal.now() if at is None else validate.local_moment(at)
        call = Call(
            id=new_id() if id is None else validate.name(id, "id"),
            user=validate.name(user, "user"),
            at=when.astimezone(UTC),
            utc_offset=validate.utc_offset(when),
            tool=self.tools.tool(tool).name,
            options=checked_options(self.tools.tool(tool), options),
            arguments=validate.mapping(arguments, "arguments"),
            session=None if session is None else validate.name(session, "session"),
            source=validate.member(Source, source, "source"),
            context=validate.mapping(context, "context"),
        )
        self._journal.append([call])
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
            id=new_id(),
            user=validate.name(user, "user"),
            at=self._journal.when(at),
            tool=tool,
            argument=validate.name(argument if trait is None else trait, "argument or trait"),
            value=validate.plain(value, "value"),
            stance=validate.member(Stance, stance, "stance"),
            context=validate.mapping(context, "context"),
            expires=None if expires is None else validate.moment(expires, "expires"),
        )
        if (trait is None) == (tool is None) or (trait is not None and argument is not None):
            raise InvalidInput("A statement is about either a tool's argument or a trait: give one of them.")
        said = statements.checked(self.model, said)
        self._journal.append([said])
        statements.warn_if_idle(self.model, self.policy, said)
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
        new = making.new_rule(
            self.tools,
            self._rulebook.graph,
            _owner(user),
            tool,
            rule,
            trait=trait,
            reason=reason,
            expires=expires,
            at=self._journal.now(),
        )
        id = self._rulebook.accept(new)
        self._rulebook.warn_if_orphaned(new)
        return id

    def deny(self, user: str | None, tool: str, *, reason: str | None = None, expires: When = None) -> str:
        """Let no call of a tool, or of a pattern's tools, run. Returns the rule's id."""
        return self.require(user, validate.name(tool, "tool"), DENIED, reason=reason, expires=expires)

    def accept(self, user: str | None, id: str) -> None:
        """Make a proposed rule binding."""
        found = self._find(user, id)
        if not isinstance(found, Rule):
            raise InvalidInput(f"{brief(id)} is a {found.kind}, and only a rule can be accepted.")
        self._rulebook.accept(found)

    @traced
    def ingest(
        self,
        user: str,
        messages: Any = None,
        *,
        memories: Any = None,
        session: str | None = None,
        at: When = None,
        speaker: str | None = None,
    ) -> list[Record]:
        """Extract evidence and proposed rules from a chat transcript, all or nothing.

        ``memories`` are another system's notes about the user, in place of ``messages``. ``speaker`` is the
        user's ``name`` in a group chat's messages, if that is not ``user``.
        """
        options = {"memories": memories, "session": session, "at": at, "speaker": speaker}
        return ingest(self._journal, self.llm, user, messages, **options)

    def import_log(
        self,
        log: str | os.PathLike[str] | Iterable[Any],
        *,
        columns: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        replace: bool = False,
        on_progress: Callable[[int], object] | None = None,
        snapshots: bool | None = None,
        user: str | None = None,
    ) -> "ImportReport":
        """Store calls, conversations, spans or what ``export`` gave, all or nothing. Twice counts as once.

        ``replace`` retracts rows that were imported before with other ``columns``. ``snapshots`` says
        whether to replay each user now, so that their first read is quick. By default a few with long
        histories are replayed. ``user`` is whose conversations they are, where the log does not say.
        """
        reading = {"columns": columns, "day_first": day_first, "on_progress": on_progress, "user": user}
        return importing.import_log(self._rulebook, self.llm, log, snapshots, replace=replace, **reading)

    @traced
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
        options: Arguments | None = None,
    ) -> Decision:
        """Fill in what is established, obey the rules, and ask at most one question.

        ``arguments`` are what the user asked for, and are never rewritten. ``suggested`` are the agent's
        guesses, which stand unless a rule or an established preference says otherwise.
        """
        request = self._decider.request(
            user,
            tool,
            arguments,
            suggested=suggested,
            session=session,
            at=at,
            context=context,
            options=options,
        )
        return _described(self._decider.decide(request))

    @traced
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
        options: Arguments | None = None,
        speaker: str | None = None,
    ) -> Decision:
        """``decide``, with the LLM to read the request and fill the rest. The rules are checked again."""
        request = self._decider.request(
            user,
            tool,
            arguments,
            suggested=suggested,
            session=session,
            at=at,
            context=context,
            options=options,
        )
        turns = spoken_by(latest_words(messages), request.user, speaker)
        context, examples = reasoning.guidance(
            self._journal, request.user, request.tool, turns, request.context
        )
        plan = self._decider.plan(replace(request, context=context))
        return _described(complete(plan, self._llm_for("complete"), turns, examples))

    @traced
    def answer(self, decision: Decision, value: Any) -> Decision:
        """Record the answer to a decision's question, and return the next decision.

        A confirmation may also be answered "yes" or "no". ``None`` says that the user does not mind.
        Anything longer than such a phrase or a value is for ``reply``.
        """
        return _described(self._decider.answer(_checked(decision), value).decision)

    @traced
    def reply(self, decision: Decision, text: str) -> Decision:
        """``answer``, from the user's own words. The LLM reads them only if they are not plain."""
        following = reply(self._decider, self.llm, _checked(decision), text)
        return decision if following is None else following.decision

    def word(self, decision: Decision, *, language: str | None = None) -> str:
        """What to say to the user: the LLM's wording if the strategy survives in it, or else a template."""
        tool = self.tools.tool(_checked(decision).tool)
        return word(tool, decision, language or self.policy.language, self.llm)

    @traced
    def feedback(self, decision: Decision, arguments: Arguments, *, at: When = None) -> str:
        """Record the call that finally ran, once per decision, and return its id."""
        call = self._decider.final_call(_checked(decision), validate.mapping(arguments, "arguments"), at)
        if self._journal.append([call]):
            telemetry.count_outcomes(call)
        typos.warn_of_call(self.tools[call.tool], call.arguments)
        return call.id

    @traced
    def check(
        self, user: str | None, tool: str, arguments: Arguments, *, context: Arguments | None = None
    ) -> Verdict:
        """Check a whole call against the schema and the accepted rules."""
        return self._decider.check(_owner(user), tool, arguments, validate.mapping(context, "context"))

    def belief(
        self,
        user: str,
        tool: str,
        argument: str,
        *,
        at: When = None,
        context: Arguments | None = None,
        given: Arguments | None = None,
        options: Arguments | None = None,
    ) -> Belief:
        """The posterior for one argument, from the evidence dated up to ``at``.

        It is conditioned on the time, the ``context``, the call's other arguments that are ``given``, and the
        ``options`` on offer.
        """
        request = self._decider.request(
            user, tool, validate.mapping(given, "given"), at=at, context=context, options=options
        )
        return self._decider.belief(request, self.tools[request.tool].argument(argument))

    def timeline(self, user: str, tool: str, argument: str, *, context: Arguments | None = None) -> Timeline:
        """A belief after each item of its evidence, with its change points."""
        found = self.tools.tool(tool).argument(argument)
        return inspection.timeline(
            self._decider.believer, validate.name(user, "user"), found, validate.mapping(context, "context")
        )

    def profile(self, user: str, *, at: When = None) -> Profile:
        """Every belief, trait and rule of the user."""
        return inspection.profile(self._decider.believer, self._rulebook, validate.name(user, "user"), at)

    def draws(self, user: str, n: int = 1000, *, seed: int | None = None) -> Any:
        """``n`` joint draws from the user's posterior, as ArviZ data with one chain.

        ``style`` is an index into ``prior.styles``. ``trait:NAME`` is a place on a scale from -1 to 1, or an
        indicator for each common value. ``taste:TOOL.ARGUMENT`` is in log-odds per unit of each attribute.
        ``TOOL.ARGUMENT`` has the chance of each value of a preference.

        The draws are conditioned on the prior's point estimates and on the present time, with no context,
        other arguments or options. Their mean is ``belief(user, tool, argument)``, before any trait from
        ``reflect``. ``n`` is at most 100,000, and all variables together hold at most 50 million numbers.
        """
        return inspection.draws(self._journal, validate.name(user, "user"), n, seed).to_arviz()

    def hypotheses(self, user: str, *, at: When = None) -> list[Hypothesis]:
        """The user's trait and conditional hypotheses, the most probable first."""
        return inspection.hypotheses(self._decider.believer, validate.name(user, "user"), at)

    def reflect(
        self, user: str, *, on_rejection: Callable[[str, list[str]], object] | None = None
    ) -> list[Hypothesis]:
        """Have the LLM propose a reason behind the user's choices, and log it if the data bear it out.

        Returns what was accepted: one hypothesis or none. ``on_rejection`` gets each failed reason, of
        three at most, and its problems.
        """
        book = casebook(self, user)
        referee = reasoning.UsersReferee(self._decider, book.user)
        note = reflect(book, referee, self._llm_for("reflect"), on_rejection)
        if note is None:
            return []
        reasoning.log(self._journal, book, [note])
        return [found for found in self.hypotheses(user) if found.id == note.id]

    def factors(self, user: str, *, learn: bool = False) -> list[Factor]:
        """The factors that sway the user, from the text that calls have under ``context["request"]``.

        With ``learn``, it first looks for new ones, with the LLM if there is one, and logs them.
        """
        if learn:
            book = casebook(self, user)
            reasoning.log(self._journal, book, learn_factors(book, self.llm))
        return describe_factors(casebook(self, user))

    def precedents(self, user: str, tool: str, request: str, *, limit: int = 3) -> list[Precedent]:
        """The user's past calls whose requests are most like this one, each with its reasoning path."""
        if not isinstance(request, str):
            raise InvalidInput(f"The request must be text, not {brief(request)}.")
        if not isinstance(limit, int) or limit < 0:
            raise InvalidInput(f"limit must be a whole number from 0, not {brief(limit)}.")
        return find_precedents(casebook(self, user), self.tools.tool(tool).name, request, limit)

    def retract(self, user: str | None, id: str) -> None:
        """Undo one item or rule, as if it had never happened. ``export`` still lists it, as retracted."""
        found = self._find(user, id)
        if found.status is not Status.RETRACTED:
            self._journal.mark(found, Status.RETRACTED)

    def export(self, user: str | None) -> list[dict[str, Any]]:
        """One JSON-ready dict for each of the user's items and rules. ``None`` owns everybody's rules.

        The gate's tallies of what ran are among them once there is a budget to count them.
        """
        items = [item for item in self._journal.items(_owner(user)) if not is_ruling_note(item)]
        rules = (record for record in (*items, *self._journal.items(None)) if isinstance(record, Rule))
        listed = items if budgets.spans(rules) else [item for item in items if not spending.is_tally(item)]
        return [deepcopy(to_dict(record)) for record in listed]

    def forget(self, user: str, *, tool: Any = ..., argument: str | None = None) -> int:
        """Erase the user, leaving no marker that names them. Returns the number of records erased or changed.

        With ``tool``, and perhaps ``argument``, only that evidence goes, and the user's rules stay.
        """
        user = validate.name(user, "user")
        if tool is None or (tool is ... and argument is not None):
            raise InvalidInput(
                "Name the tool to forget, or leave out both it and argument to erase the user."
            )
        try:
            if tool is ...:
                erased = self._journal.erase(user)
            else:
                path = None if argument is None else validate.name(argument, "argument")
                erased = forget_part(self._rulebook, user, validate.name(tool, "tool"), path)
            for shadow in self._shadows.values():
                shadow.erase(user)
            return erased
        finally:
            self._rulebook.clear_caches()
            erase_caches()

    aobserve, atell = threaded(observe), threaded(tell)
    arequire, adeny = threaded(require), threaded(deny)
    aaccept, aretract = threaded(accept), threaded(retract)
    aingest, aimport_log, acomplete = threaded(ingest), threaded(import_log), threaded(complete)
    adecide, aanswer, afeedback = threaded(decide), threaded(answer), threaded(feedback)
    areply, aword = threaded(reply), threaded(word)
    acheck, abelief, atimeline = threaded(check), threaded(belief), threaded(timeline)
    aprofile, adraws, ahypotheses = threaded(profile), threaded(draws), threaded(hypotheses)
    aexport, aforget, aclose = threaded(export), threaded(forget), threaded(close)
    aadd_tools = threaded(add_tools)
    areflect, afactors, aprecedents = threaded(reflect), threaded(factors), threaded(precedents)

    def __repr__(self) -> str:
        return f"Engine({len(self.tools)} tools, {len(self.model.graph.traits)} traits)"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _llm_for(self, verb: str) -> LLM:
        if self.llm is None:
            raise LLMError(f"{verb} {NO_LLM}")
        return self.llm

    def _find(self, user: str | None, id: str) -> Record:
        items = {item.id: item for item in self._journal.items(_owner(user))}
        if (name := validate.name(id, "id")) not in items:
            raise unknown(
                f"item or rule of {'everybody' if user is None else brief(user)}:", id, list(items)[-200:]
            )
        return items[name]


def casebook(engine: Engine, user: str) -> Casebook:
    """A user's recent choices beside the calls that they were made in, on which reasons are tested."""
    return reasoning.casebook(engine._journal, validate.name(user, "user"))


def rule_conflicts(engine: Engine) -> list[str]:
    """A message for each set of stored rules that no call could keep."""
    store = engine.store
    rules = {
        user: {r.id for r in store.read(user).records if isinstance(r, Rule)}
        for user in (None, *store.users())
    }
    return list(conflicts(store, engine.tools, engine._rulebook.graph, rules))


def returned_decision(engine: Engine, data: Mapping[str, Any]) -> Decision:
    """A decision from its JSON, where that may have been tampered with."""
    return decided_again(engine._decider, data)


def _described(decision: Decision) -> Decision:
    filled = [path for path, basis in decision.sources.items() if basis == "preference"]
    about = {
        telemetry.TOOL: decision.tool,
        "penchant.strategy": decision.strategy.value,
        "penchant.filled": filled,
    }
    telemetry.describe(about, user=decision.user, arguments=decision.arguments)
    return decision


def stale_rules(engine: Engine, user: str | None) -> list[tuple[Rule, str]]:
    """Each accepted rule of one owner that no longer fits the tools, with the reason."""
    now = engine._journal.now()
    rules = [rule for rule in accepted(engine._journal.records(user), Rule) if not binding.expired(rule, now)]
    reasons = binding.stale(engine.tools, engine._rulebook.graph, rules)
    return [(rule, reasons[rule.id]) for rule in rules if rule.id in reasons]


def _own(kind: type[T], value: object) -> T:
    """An option of one of our classes, or else its default."""
    value = value or kind()
    if not isinstance(value, kind):
        raise InvalidInput(f"{kind.__name__.lower()} must be a {kind.__name__}, not {brief(value)}.")
    return value


def _owner(user: object) -> str | None:
    return None if user is None else validate.name(user, "user")


def _checked(decision: object) -> Decision:
    if not isinstance(decision, Decision):
        raise InvalidInput(f"Expected a Decision (Decision.from_json restores one), not {brief(decision)}.")
    return decision
