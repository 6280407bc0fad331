"""Edges that do not come from the vocabulary: declared in code, proposed by an LLM, or kept in a file."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from penchant.errors import InvalidInput, LLMError, brief
from penchant.files import write_whole
from penchant.llm_adapters import LLM, open_llm
from penchant.tools import Argument, Catalogue, Tool, Value, load_tools, read_documents
from penchant.vocabulary import (
    ArgumentRole,
    Edge,
    Link,
    Origin,
    build_graph,
    fit_to_schema,
    known_meanings,
    known_traits,
    link_from_dict,
    link_to_dict,
    propose,
    role_of,
)

__all__ = ["Edge", "Edges", "as_links", "load_edges", "propose_edges", "save_edges"]

FilePath = str | os.PathLike[str]
Edges = Edge | Link | FilePath | Iterable[Edge | Link | FilePath] | None

FORMAT = "penchant.edges"
VERSION = 1
PROPOSED_WEIGHT = 0.7  # A model's word counts for less than a developer's.


def as_links(catalogue: Catalogue, edges: Edges) -> list[Link]:
    """Links from edges, links and files of them. A declared one must name an argument of ``catalogue``."""
    links = _links(edges)
    for link in links:
        if link.origin is Origin.DECLARED:
            catalogue.argument(link.slot)
    return links


def propose_edges(tools: Any, llm: LLM | str | None = None, *, everything: bool = False) -> list[Link]:
    """Ask a model for the edges that the vocabulary missed, or with ``everything`` for all of them.

    It takes about one request for each tool, so do it once and keep the result with ``save_edges``.
    Only edges that suit the schemas are returned.
    """
    catalogue, model = load_tools(tools), open_llm(llm)
    if model is None:
        raise LLMError("Proposing edges needs a language model: pass llm, or set PENCHANT_LLM.")
    traits, graph = known_traits(), build_graph(catalogue)
    scales = {name: (trait.high, trait.low) for name, trait in traits.items() if trait.kind == "scale"}
    common = [name for name in traits if name not in scales]
    settled = set() if everything else {link.slot for link in graph.links if link.trait.name in traits}
    links = []
    for tool in catalogue.values():
        asked = [argument for argument in _preferences(tool) if argument.slot not in settled]
        links += _fitting(catalogue, tool, propose(model, tool, asked, scales, common))
    return links


def _preferences(tool: Tool) -> list[Argument]:
    return [a for a in tool.arguments.values() if role_of(tool, a) is ArgumentRole.PREFERENCE]


def _fitting(
    catalogue: Catalogue, tool: Tool, proposals: Iterable[tuple[Argument, str, Sequence[Value]]]
) -> list[Link]:
    """Make links of the proposals that suit the tool's schema."""
    links = []
    for argument, trait, order in proposals:
        if order or known_meanings(trait, tool, argument) is not None:
            edge = Edge(*argument.slot, trait, weight=PROPOSED_WEIGHT, order=order[::-1])
            with suppress(InvalidInput):
                links.append(fit_to_schema(catalogue, edge.link(Origin.PROPOSED)))
    return links


def save_edges(edges: Edges, path: FilePath) -> None:
    """Write edges as JSON, one to a line so that a reviewer can strike one out."""
    lines = ",\n".join(f"  {json.dumps(link_to_dict(link), ensure_ascii=False)}" for link in _links(edges))
    text = f'{{"format": "{FORMAT}", "version": {VERSION}, "edges": [\n{lines}\n]}}\n'
    write_whole(path, text, "the edges")


def load_edges(path: FilePath) -> list[Link]:
    """The edges in a file that ``save_edges`` wrote."""
    data, *rest = read_documents(path)
    if rest or not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InvalidInput(f'{path} is not a file of edges: expected one object with "format": "{FORMAT}".')
    if data.get("version") != VERSION:
        raise InvalidInput(f"{path} has version {brief(data.get('version'))}; this Penchant reads {VERSION}.")
    if not isinstance(data.get("edges"), list):
        raise InvalidInput(f'{path} has no list of "edges".')
    links = []
    for number, entry in enumerate(data["edges"], 1):
        try:
            links.append(link_from_dict(entry))
        except InvalidInput as error:
            raise InvalidInput(f"{path}, edge {number}: {error}") from None
    return links


def _links(edges: Edges) -> list[Link]:
    if edges is None:
        return []
    links = []
    for edge in edges if isinstance(edges, Iterable) and not isinstance(edges, str | dict) else [edges]:
        if isinstance(edge, str | os.PathLike):
            links += load_edges(edge)
        elif isinstance(edge, Edge | Link):
            links.append(edge.link() if isinstance(edge, Edge) else edge)
        else:
            raise InvalidInput(f"Expected an Edge or the path of a file of edges, not {brief(edge)}.")
    return links
