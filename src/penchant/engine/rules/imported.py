"""Conflicts that imported rules bring. An import loses nothing, so they are reported and not refused."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime

from penchant.constraints import Checker
from penchant.engine.rules.making import admit
from penchant.errors import InvalidInput, RuleConflict, brief
from penchant.evidence import Rule, accepted
from penchant.stores import Store
from penchant.tools import Catalogue
from penchant.vocabulary import PreferenceGraph, build_graph


def conflicts(
    store: Store,
    catalogue: Catalogue,
    graph: PreferenceGraph | None,
    imported: Mapping[str | None, Collection[str]],
) -> Iterator[str]:
    """Each set of rules that no call could keep, if ``imported`` has one of their ids for its owner."""
    if not imported:
        return
    graph, checker, now = graph or build_graph(catalogue), Checker(), datetime.now(UTC)
    shared, reported = accepted(store.read(None).records, Rule), set()
    for user in [None, *store.users()] if None in imported else imported:
        own = shared if user is None else accepted(store.read(user).records, Rule)
        held = own if user is None else shared + own
        for rule in held if own else ():
            if rule.id not in imported.get(rule.user, ()):
                continue
            try:
                admit(checker, catalogue, graph, held, rule, now)
            except RuleConflict as conflict:
                owner = user if any(one.id in conflict.rules for one in own) else None
                if (found := (owner, frozenset(conflict.rules))) not in reported:
                    reported.add(found)
                    whose = "everybody" if owner is None else brief(owner)
                    yield f"For {whose}: {conflict} Their ids: {', '.join(conflict.rules)}."
            except InvalidInput:
                pass  # No conflict is proven. A rule that does not fit the tools is listed in the profile.
