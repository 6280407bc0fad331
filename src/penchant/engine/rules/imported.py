"""Conflicts that imported rules bring. An import loses nothing, so they are reported and not refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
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
    reported = set()
    for user, own, held in _rule_sets(store, imported):
        for rule in held:
            if rule.id not in imported.get(rule.user, ()):
                continue
            try:
                admit(checker, catalogue, graph, held, rule, now)
            except RuleConflict as conflict:
                owner = user if any(one.id in conflict.rules for one in own) else None
                found = owner, frozenset(conflict.rules)
                if found not in reported:
                    reported.add(found)
                    yield _message(owner, conflict)
            except InvalidInput:
                pass  # No conflict is proven. A rule that does not fit the tools is listed in the profile.


def _rule_sets(
    store: Store, owners: Collection[str | None]
) -> Iterator[tuple[str | None, Sequence[Rule], Sequence[Rule]]]:
    """Each owner of rules whom an import touches, with their own rules and all that bind them."""
    shared = accepted(store.read(None).records, Rule)
    for user in [None, *store.users()] if None in owners else owners:
        own = shared if user is None else accepted(store.read(user).records, Rule)
        if own:
            yield user, own, own if user is None else shared + own


def _message(owner: str | None, conflict: RuleConflict) -> str:
    whose = "everybody" if owner is None else brief(owner)
    return f"For {whose}: {conflict} Their ids: {', '.join(conflict.rules)}."
