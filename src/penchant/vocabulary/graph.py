"""The preference graph: which trait each slot leans on, from every source of links."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeVar

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools import Catalogue, Domain, Slot, Value
from penchant.vocabulary.built_in import built_in_links, known_meanings
from penchant.vocabulary.declared import annotated_link
from penchant.vocabulary.links import Link, Origin, Trait, check_link, link_to_dict, spread
from penchant.vocabulary.roles import ArgumentRole, role_of

if TYPE_CHECKING:
    import networkx as nx


T = TypeVar("T")

_PRECEDENCE = {origin: rank for rank, origin in enumerate(Origin)}


@dataclass(frozen=True)
class PreferenceGraph:
    """A catalogue's links, at most one for each slot, in the catalogue's order."""

    catalogue: Catalogue = field(repr=False, compare=False)
    links: tuple[Link, ...] = ()

    @property
    def traits(self) -> Mapping[str, Trait]:
        """The traits that some slot leans on, by name."""
        return MappingProxyType(self._traits)

    def link(self, slot: Slot) -> Link | None:
        """The link to a slot's main trait, or ``None`` if it has none or it was cut."""
        return self._by_slot.get(slot)

    def links_to(self, trait: str) -> tuple[Link, ...]:
        return self._by_trait.get(trait, ())

    def to_networkx(self) -> "nx.DiGraph[str]":
        """A new graph with edges tool → slot → trait, whose attributes all suit GraphML.

        A node is called by its name (``"book_flight"``, ``"book_flight.cabin"``, ``"thrift"``), with its
        kind in front (``"trait:thrift"``) only where that name is taken.
        """
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()

        def add(kind: str, label: str, **attributes: str) -> str:
            node = label
            while node in graph:
                node = f"{kind}:{node}"
            graph.add_node(node, kind=kind, label=label, **attributes)
            return node

        tools = {name: add("tool", name) for name in self.catalogue}
        traits = {
            name: add("trait", name, form=trait.kind, low=trait.low, high=trait.high)
            for name, trait in self.traits.items()
        }
        for argument in self.catalogue.arguments():
            tool, path = argument.slot
            role = role_of(self.catalogue[tool], argument).value
            node = add("slot", str(argument.slot), tool=tool, argument=path, role=role)
            graph.add_edge(tools[tool], node, weight=1.0, origin="schema")
            link = self.link(argument.slot)
            if link:
                data = link_to_dict(link)
                tables = {key: json.dumps(data[key], ensure_ascii=False) for key in ("scores", "meanings")}
                graph.add_edge(
                    node, traits[link.trait.name], weight=data["weight"], origin=data["origin"], **tables
                )
        return graph

    @cached_property
    def _traits(self) -> dict[str, Trait]:
        return {name: links[0].trait for name, links in self._by_trait.items()}

    @cached_property
    def _by_slot(self) -> dict[Slot, Link]:
        return {link.slot: link for link in self.links}

    @cached_property
    def _by_trait(self) -> dict[str, tuple[Link, ...]]:
        grouped: dict[str, list[Link]] = {}
        for link in self.links:
            grouped.setdefault(link.trait.name, []).append(link)
        return {name: tuple(links) for name, links in grouped.items()}


def build_graph(
    catalogue: Catalogue, *, links: Iterable[Link] = (), transfer: bool = True
) -> PreferenceGraph:
    """Combine the built-in links, the schemas' annotations and ``links``.

    For each slot the highest origin wins: declared, learned, proposed, built in. Of two declarations the
    later wins, so code overrides an annotation; of two other links, the stronger. A winner of weight 0
    leaves the slot unlinked. A link that no longer suits the schemas is an error if it was declared, and
    is otherwise dropped, since priors and proposals outlive the catalogue that they were made for.
    """
    if not transfer:
        return PreferenceGraph(catalogue)
    arguments = list(catalogue.arguments())
    habits = (a for a in arguments if role_of(catalogue[a.slot.tool], a) is ArgumentRole.PREFERENCE)
    chosen = {link.slot: link for link in built_in_links(catalogue, habits)}
    given = [*filter(None, map(annotated_link, arguments)), *links]
    _override(catalogue, chosen, given)
    kept = [chosen[a.slot] for a in arguments if a.slot in chosen and chosen[a.slot].weight]
    return PreferenceGraph(catalogue, _agree_on_traits(kept))


def _override(catalogue: Catalogue, chosen: dict[Slot, Link], given: list[Link]) -> None:
    """Write the ``given`` links over those in ``chosen``, the weakest first."""
    beneath = {(link.slot, link.trait.name): link for link in chosen.values()}
    for link in sorted(given, key=_priority):
        edge = (link.slot, link.trait.name)
        try:
            chosen[link.slot] = fit_to_schema(catalogue, link, beneath.get(edge))
            if link.weight:
                beneath[edge] = chosen[link.slot]
        except InvalidInput:
            if link.origin is Origin.DECLARED:
                raise


def fit_to_schema(catalogue: Catalogue, link: Link, beneath: Link | None = None) -> Link:
    """``link`` in the schema's own spellings, or ``InvalidInput``.

    If it places no values, it takes them from the link ``beneath`` it to the same trait; failing that,
    numbers and flags rise with a scale, and the vocabulary's common values have their usual meanings.
    """
    check_link(link)
    argument = catalogue.argument(link.slot)
    domain = argument.domain
    if not link.weight:
        return link
    if argument.array is not None:
        raise InvalidInput(f"Cannot link {link.slot}: it is inside an array of objects.")
    if not domain.is_countable:
        raise InvalidInput(f"Cannot link {link.slot}: it has no values that can be counted.")
    scores, meanings = _respell(link, link.scores, domain), _respell(link, link.meanings, domain)
    if beneath and not _same(beneath.trait, link.trait):
        beneath = None
    if link.trait.kind == "scale":
        scores = _scores(link, scores, beneath, domain)
    elif not link.meanings:
        tool = catalogue[link.slot.tool]
        meanings = (
            dict(beneath.meanings) if beneath else known_meanings(link.trait.name, tool, argument) or {}
        )
    elif not meanings:
        raise InvalidInput(f"{link.slot} has none of the values {brief(list(link.meanings))}.")
    return replace(link, scores=scores, meanings=meanings)


def _scores(link: Link, own: dict[Value, float], beneath: Link | None, domain: Domain) -> dict[Value, float]:
    """The scores of a link to a scale: its ``own``, those beneath it, or its values' natural order."""
    scores = own
    # A learned link lacks the values that were added to the schema since the fit.
    if beneath and (not link.scores or link.origin is Origin.LEARNED):
        scores = {**beneath.scores, **own}
    if not (scores or link.scores):
        scores = _natural_scores(domain)
    if not any(scores.values()):
        trait = link.trait
        raise InvalidInput(
            f"Cannot link {link.slot} to {trait.name}: "
            f"give the order of its values, from {trait.low} to {trait.high}."
        )
    return scores


def _natural_scores(domain: Domain) -> dict[Value, float]:
    """Scores that rise with a number, and from off to on."""
    places = {v: float(v) if isinstance(v, bool) else domain.position(v) for v in domain.options}
    return spread({value: place for value, place in places.items() if place is not None})


def _priority(link: Link) -> tuple[int, float]:
    return _PRECEDENCE[link.origin], 0.0 if link.origin is Origin.DECLARED else abs(link.weight)


def _same(first: Trait, second: Trait) -> bool:
    return (first.name, first.kind) == (second.name, second.kind)


def _respell(link: Link, table: Mapping[Value, T], domain: Domain) -> dict[Value, T]:
    spelt: dict[Value, T] = {}
    for value, entry in table.items():
        canonical = domain.canonical(value)
        if canonical is not None:
            spelt[canonical] = entry
        elif link.origin is Origin.DECLARED:
            raise unknown(f"value of {link.slot}:", value, domain.options)
    return spelt


def _agree_on_traits(links: list[Link]) -> tuple[Link, ...]:
    """One definition for each trait's name: that of the highest origin."""
    traits: dict[str, Trait] = {}
    for link in sorted(links, key=lambda link: -_PRECEDENCE[link.origin]):
        trait = traits.setdefault(link.trait.name, link.trait)
        if link.origin is Origin.DECLARED and not _same(trait, link.trait):
            raise InvalidInput(
                f"{trait.name!r} is declared both as a scale and as a common value (see {link.slot}). "
                "On a scale, every edge needs the order of its values."
            )
    return tuple(
        replace(link, trait=traits[link.trait.name])
        for link in links
        if _same(traits[link.trait.name], link.trait)
    )
