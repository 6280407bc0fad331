"""The rules that bind a user's calls: reading them from the log, and adding to them."""

import logging
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property

from penchant.constraints import Bound, Checker, title
from penchant.engine.replay.journal import Journal
from penchant.engine.rules import binding, budgets, making
from penchant.evidence import Rule, Status, digest
from penchant.vocabulary import PreferenceGraph

log = logging.getLogger("penchant")


class Rulebook:
    def __init__(self, journal: Journal, graph: Callable[[], PreferenceGraph]) -> None:
        self.journal, self.tools, self.checker = journal, journal.model.catalogue, Checker()
        self._graph, self._warned = graph, set[str]()

    @cached_property
    def graph(self) -> PreferenceGraph:
        """Every link. Rules and units need them even in an engine where nothing transfers."""
        return self._graph()

    def accepted(self, user: str | None, version: Hashable | None = None) -> list[Rule]:
        """The accepted rules for everybody and for the user, on any tool."""
        version = self.journal.version() if version is None else version
        owners = (None,) if user is None else (None, user)
        held = (rule for owner in owners for rule in self.journal.history(owner, version).rules)
        return [rule for rule in held if rule.status is Status.ACCEPTED]

    def in_force(self, user: str | None, tool: str, version: Hashable | None = None) -> tuple[Bound, ...]:
        """The rules on a tool, as if nothing had been spent."""
        held = self.accepted(user, version)
        for rule in held:
            self.warn_if_orphaned(rule)
        return binding.binding(self.tools, self.graph, held, tool, self.journal.now()) if held else ()

    def binding(
        self, user: str | None, tool: str, reservation: str | None = None, version: Hashable | None = None
    ) -> tuple[Bound, ...]:
        """The rules on a tool, with what the user has spent apart from one ``reservation``."""
        version = self.journal.version() if version is None else version
        rules = self.in_force(user, tool, version)
        spans = budgets.spans(rules)
        if user is None or not spans:
            return rules
        known, now = self.journal.history(user, version, max(spans)), self.journal.now()
        return tuple(budgets.with_spent(rule, known, now, reservation) for rule in rules)

    def accept(self, rule: Rule) -> str:
        """Make a new or a stored rule binding, unless no call could keep it with the rest. Gives its id."""
        stored = self.journal.history(rule.user).standing.get(rule.id)
        if stored is not None and stored.status is Status.ACCEPTED:
            return rule.id
        making.admit(self.checker, self.tools, self.graph, self.accepted(rule.user), rule, self.journal.now())
        for part in binding.on_tools(self.tools, self.graph, rule):
            for warning in making.spared_defaults(self.checker, self.tools[part.tool or ""], part):
                log.warning("%s", warning)
        if stored is not None:
            self.journal.mark(stored, Status.ACCEPTED)
        elif not self.journal.append([rule]) and rule.id not in self.journal.history(rule.user).standing:
            return self.accept(replace(rule, id=digest(rule.id)))  # A call was observed under that id.
        return rule.id

    def warn_if_orphaned(self, rule: Rule) -> None:
        """Log, once, that a rule binds nothing: its tool may have been renamed."""
        if rule.tool in self.tools or rule.id in self._warned or binding.expired(rule, self.journal.now()):
            return
        self._warned.add(rule.id)
        reason = binding.why_orphaned(self.tools, self.graph, rule)
        if reason:
            log.warning("The rule %s %s is orphaned, and binds nothing. %s", rule.id, title(rule), reason)

    def clear_caches(self) -> None:
        self.checker.clear()
        binding.clear_caches()
