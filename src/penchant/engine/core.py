"""What an engine is made of, and how it reads and writes the log. ``Engine`` adds the verbs."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Self, cast

from penchant import validate
from penchant.constraints import Checker
from penchant.constraints.conditions import Bound, title
from penchant.engine import binding, budgets, states, typos, updates
from penchant.engine.belief import Belief
from penchant.engine.decide import decide
from penchant.engine.decision import Decision, Request
from penchant.engine.draft import Situation
from penchant.engine.edges import as_links
from penchant.engine.histories import Histories
from penchant.engine.history import History
from penchant.engine.measures import Measures, measures_of
from penchant.engine.omissions import Omissions
from penchant.engine.policy import Policy
from penchant.erasable import is_cacheable
from penchant.errors import InvalidInput, StoreError, brief
from penchant.evidence import Record, Rule, Status, digest
from penchant.evidence.records import ANSWER
from penchant.llm_adapters import LLM, open_llm
from penchant.models.observations import Kind, context_of
from penchant.models.posterior import posterior
from penchant.models.prior import Prior
from penchant.models.user import Model
from penchant.reasons import posteriors as reasoned
from penchant.stores import open_store
from penchant.tools import Argument, Slot, Tool, load_tools
from penchant.tools.aliases import with_aliases
from penchant.vocabulary.graph import PreferenceGraph, build_graph
from penchant.vocabulary.roles import Role, annotation, role_of, undecided
from penchant.vocabulary.updates import is_update

MAX_MEMO = 64  # Sets of beliefs that are remembered per user until their next record.
_TICK = timedelta(microseconds=1)


class Core:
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
    ) -> None:
        self.tools = load_tools(tools) if aliases is None else with_aliases(load_tools(tools), aliases)
        self.llm = open_llm(llm)
        self.prior = Prior.load(prior) if isinstance(prior, str | os.PathLike) else prior or Prior()
        self.policy = policy or Policy()
        for value, kind in ((self.prior, Prior), (self.policy, Policy)):
            if not isinstance(value, kind):
                raise InvalidInput(f"{kind.__name__.lower()} must be a {kind.__name__}, not {brief(value)}.")
        self.policy.check_patterns(self.tools)
        self._links = [*self.prior.links, *as_links(self.tools, edges)]
        self._graph = build_graph(self.tools, links=self._links, transfer=transfer)
        self._model = Model(self.tools, self._graph, self.prior, self._is_preference, transfer)
        self._checker = Checker()
        self._seen_rules: set[str] = set()
        self._preferences: dict[Slot, bool] = {}
        self._measures: dict[str, Measures] = {}
        self._blank: dict[Slot, Belief] = {}
        self._clock, self._latest = threading.Lock(), datetime.min.replace(tzinfo=UTC)
        self._store, self._closed = open_store(store), False
        self._borrowed = self._store is store
        self._histories = Histories(self._store, self._model)
        self._omissions = Omissions(self._store, self.tools)

    @cached_property
    def graph(self) -> Any:
        """The preference graph as a ``networkx.DiGraph``. Changing it does not change the engine."""
        return self._graph.to_networkx()

    @cached_property
    def _all_links(self) -> PreferenceGraph:
        """The graph for rules and units, which hold even where nothing is to transfer."""
        return self._graph if self._model.transfer else build_graph(self.tools, links=self._links)

    def close(self) -> None:
        """Release the store. An engine is also a context manager that does this."""
        if not self._closed:
            self._closed = True
            self._histories.close()
            if not self._borrowed:
                self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Engine({len(self.tools)} tools, {len(self._graph.traits)} traits)"

    def _now(self) -> datetime:
        """Never the same twice, so that undated calls keep their order."""
        with self._clock:
            self._latest = max(datetime.now(UTC), self._latest + _TICK)
            return self._latest

    def _when(self, at: object) -> datetime:
        return self._now() if at is None else validate.moment(at)

    def _is_preference(self, slot: Slot) -> bool:
        """The policy decides, or else the schema, refined by whether users were seen to repeat values."""
        if (known := self._preferences.get(slot)) is None:
            known, argument = self.policy.treats_as_preference(slot), self.tools.argument(slot)
            if known is None:
                tool, fitted = self.tools[slot.tool], self.prior.slots.get(slot)
                habitual = None if fitted is None or annotation(argument) else fitted.habitual
                by_schema = role_of(tool, argument) is Role.PREFERENCE
                known = habitual is not False if by_schema else bool(habitual and undecided(tool, argument))
            self._preferences[slot] = known
        return known

    def _measures_of(self, tool: Tool) -> Measures:
        if (known := self._measures.get(tool.name)) is None:
            known = self._measures[tool.name] = measures_of(tool, self._all_links, self._is_preference)
        return known

    def _version(self) -> Hashable | None:
        self._check_open()
        return self._store.version()

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("This engine is closed.")

    def _append(self, records: Sequence[Record], after: int | None = None) -> int:
        self._check_open()
        if not records:
            return 0
        added = self._store.append(records) if after is None else self._store.append(records, after)
        if added:
            self._histories.wrote(Counter(record.user for record in records if record.user is not None))
        return added

    def _history(self, user: str | None) -> History:
        return self._histories.get(user, self._version())

    def _rules(self, user: str | None, version: Hashable | None = None) -> list[Rule]:
        """The accepted rules for everybody and for the user."""
        version = self._version() if version is None else version
        owners = (None,) if user is None else (None, user)
        held = (rule for owner in owners for rule in self._histories.get(owner, version).rules)
        return [rule for rule in held if rule.status is Status.ACCEPTED]

    def _in_force(self, user: str | None, tool: str, version: Hashable | None = None) -> tuple[Bound, ...]:
        """The rules on a tool, as if nothing had been spent."""
        held = self._rules(user, version)
        for rule in held:
            self._warn_if_orphaned(rule)
        return binding.binding(self.tools, self._all_links, held, tool, self._now()) if held else ()

    def _binding(
        self, user: str | None, tool: str, reservation: str | None = None, version: Hashable | None = None
    ) -> tuple[Bound, ...]:
        """The rules on a tool, with what the user has spent apart from one ``reservation``."""
        version = self._version() if version is None else version
        rules = self._in_force(user, tool, version)
        if user is None or not (spans := budgets.spans(rules)):
            return rules
        known, now = self._histories.get(user, version, max(spans)), self._now()
        return tuple(budgets.with_spent(rule, known, now, reservation) for rule in rules)

    def _warn_if_orphaned(self, rule: Rule) -> None:
        """Log, once, that a rule binds nothing: its tool may have been renamed."""
        if rule.tool in self.tools or rule.id in self._seen_rules or binding.expired(rule, self._now()):
            return
        self._seen_rules.add(rule.id)
        if reason := binding.why_orphaned(self.tools, self._all_links, rule):
            logging.getLogger("penchant").warning(
                "The rule %s %s is orphaned, and binds nothing. %s",
                *(rule.id, title(rule), reason),
            )

    def _beliefs(
        self,
        user: str,
        known: History,
        arguments: Sequence[Argument],
        at: datetime,
        context: Mapping[str, Any],
    ) -> dict[str, Belief]:
        """Beliefs by path. They are worked out once per state of the log, day and context."""
        state, day, keys = self._histories.state(user, known, at), at.toordinal(), context_of(context)
        if known.reasons:  # They read more of the context than its keys.
            keys += (("", repr(context)),)
        cached, memo = known.memo.get((day, keys), (None, {}))
        if cached is not state:
            if len(known.memo) > MAX_MEMO:
                known.memo.clear()
            known.memo[day, keys] = state, (memo := {})
        for argument in arguments:
            if (slot := argument.slot) not in memo:
                if known.reasons:
                    found = reasoned.reading(known, state, slot, day, context)
                    memo[slot] = states.belief_of(argument, found, self.policy)
                elif not known.model.bears_on(state, slot):
                    memo[slot] = self._blank.get(slot) or self._blank_belief(argument)
                else:
                    memo[slot] = states.belief_of(
                        argument, posterior(known.model, state, slot, day, keys), self.policy
                    )
        return {argument.path: memo[argument.slot] for argument in arguments}

    def _blank_belief(self, argument: Argument) -> Belief:
        reading = posterior(self._model, self._model.start, argument.slot, 0)
        return self._blank.setdefault(argument.slot, states.belief_of(argument, reading, self.policy))

    def _decide(
        self,
        user: str,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        suggested: Mapping[str, Any] | None = None,
        filled: Mapping[str, Any] | None = None,
        session: str | None = None,
        at: datetime | str | None = None,
        context: Mapping[str, Any] | None = None,
        reservation: str | None = None,
    ) -> Decision:
        """``decide``, with values that an LLM has ``filled``, for a call that may hold a ``reservation``."""
        found = self.tools.tool(tool)
        asked, guessed = validate.mapping(arguments, "arguments"), validate.mapping(suggested, "suggested")
        request = Request(
            validate.name(user, "user"),
            found.name,
            found.flatten(asked),
            found.flatten(guessed),
            found.flatten(validate.mapping(filled, "filled")),
            None if session is None else validate.name(session, "session"),
            None if at is None else validate.moment(at),
            validate.mapping(context, "context"),
            reservation=reservation,
        )
        if is_update(found, {**request.suggested, **request.given}):
            request = replace(request, cleared=updates.cleared(found, asked, guessed))
        typos.warn_of_names(found, request.given)
        typos.warn_of_names(found, request.suggested)
        return self._settle(request)

    def _settle(self, request: Request) -> Decision:
        tool, version = self.tools.tool(request.tool), self._version()
        known = self._histories.get(request.user, version)
        if request.session is not None:
            request = self._with_answers(request, tool, known)
        if known.reasons:
            given = {**request.filled, **request.suggested, **request.given}
            request = replace(request, context=known.reasons.with_given(tool.name, given, request.context))
        at = request.at or self._now()
        rules = self._binding(request.user, tool.name, request.reservation, version)
        if request.cleared:
            request = replace(request, cleared=updates.checkable(tool, request.cleared, rules))
        # The same request against the same log is the same decision, however often a hook fires.
        id = digest(vars(request), known.cursor, [rule.id for rule in rules])
        occasion = id, at.toordinal(), rules, self.policy
        last, state, decision = known.memo.get("decision", (None, None, None))
        if (now := self._histories.state(request.user, known, at)) is state and occasion == last:
            return cast(Decision, decision)
        beliefs = self._beliefs(request.user, known, list(tool.arguments.values()), at, request.context)
        situation = Situation(
            tool,
            rules,
            beliefs,
            self.policy,
            self._checker,
            self._is_preference,
            self._measures_of(tool),
            lambda slot: self._omissions.get(request.user, known.cursor, slot).until(at),
            updates.untouched(tool, {**request.suggested, **request.given}, self.policy),
        )
        decision = decide(situation, request, id)
        if not decision.violations and _is_shareable(decision):  # A solver that timed out gets another try.
            known.memo["decision"] = occasion, now, decision
        return decision

    def _allowed(self, request: Request) -> Mapping[str, tuple[Any, ...]]:
        """What the rules left the user to choose among, before they chose any preference."""
        tool = self.tools.tool(request.tool)
        if not (rules := self._binding(request.user, tool.name, request.reservation)):
            return {}
        chosen = {a.path for a in tool.arguments.values() if self._is_preference(a.slot)}
        facts = tool.nest({path: value for path, value in request.given.items() if path not in chosen})
        return self._checker.room(tool, rules, facts, request.context).allowed

    def _was_filled(self, user: str, session: str | None, slot: Slot) -> bool:
        """Has a habit already supplied this argument in a call of the session, on any worker?"""
        tail = self._history(user).tail
        return any((seen.session, seen.slot, seen.kind) == (session, slot, Kind.UNREMARKED) for seen in tail)

    def _with_answers(self, request: Request, tool: Tool, known: History) -> Request:
        """A preference that was answered earlier in the session is not asked about again."""
        left = updates.untouched(tool, {**request.suggested, **request.given}, self.policy)
        answers = {
            seen.slot.argument: list(seen.value) if isinstance(seen.value, tuple) else seen.value
            for seen in known.tail
            if seen.session == request.session
            and seen.id.startswith(ANSWER)
            and seen.slot.tool == tool.name
            and seen.slot.argument not in (*request.given, *request.skipped, *request.kept, *left)
            and seen.value not in request.declined.get(seen.slot.argument, ())
            and self._is_preference(seen.slot)
        }
        return replace(request, given={**request.given, **answers}, answered=(*request.answered, *answers))


def _is_shareable(decision: Decision) -> bool:
    options = decision.question.options if decision.question else ()
    values = (
        *decision.arguments.values(),
        *(decision.best_guess or {}).values(),
        *decision._request.suggested.values(),
        *options,
    )
    return all(map(is_cacheable, values))
