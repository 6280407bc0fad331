"""The preference graph as a picture or as GraphML."""

import os
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from penchant.errors import InvalidInput, one_line, unknown
from penchant.vocabulary import PreferenceGraph

if TYPE_CHECKING:
    import networkx as nx

MAX_DRAWN = 400  # Linked slots. A taller picture cannot be read.
ROW = 0.26  # Inches.

_PICTURES = (".png", ".svg", ".pdf")
_COLOURS = {"built_in": "#0072b2", "proposed": "#e69f00", "learned": "#009e73", "declared": "#cc79a7"}


def draw(graph: "PreferenceGraph | nx.DiGraph[str]", path: str | os.PathLike[str]) -> None:
    """Write the whole graph as ``.graphml``, or its linked slots as ``.png``, ``.svg`` or ``.pdf``."""
    import networkx as nx

    network = graph.to_networkx() if isinstance(graph, PreferenceGraph) else graph
    suffix = Path(path).suffix.lower()
    try:
        if suffix == ".graphml":
            nx.write_graphml(_printable(network), path)
        elif suffix in _PICTURES:
            _figure(network).savefig(path, format=suffix[1:], dpi=110, bbox_inches="tight")
        else:
            raise unknown("kind of file", suffix, (*_PICTURES, ".graphml"))
    except OSError as error:
        raise InvalidInput(f"Cannot write the graph to {path}: {error.strerror}.") from error


def _printable(network: "nx.DiGraph[str]") -> "nx.DiGraph[str]":
    """A copy whose names and attributes XML can hold."""
    import networkx as nx

    copy: nx.DiGraph[str] = nx.relabel_nodes(network, one_line)
    for attributes in (*copy.nodes.values(), *copy.edges.values()):
        attributes.update(
            {name: one_line(text) for name, text in attributes.items() if isinstance(text, str)}
        )
    return copy


def _figure(network: "nx.DiGraph[str]") -> Any:
    """Draw slots in a column, grouped by trait so that no lines cross. It avoids pyplot's global state."""
    from matplotlib.figure import Figure

    nodes = network.nodes
    traits = sorted((n for n in network if nodes[n]["kind"] == "trait"), key=lambda n: -network.in_degree(n))
    slots = sum(network.in_degree(trait) for trait in traits)
    if slots > MAX_DRAWN:
        raise InvalidInput(
            f"{slots} linked slots are too many to draw (at most {MAX_DRAWN}): write .graphml."
        )
    rows = max(slots + 0.6 * len(traits), 1)
    figure = Figure(figsize=(3, ROW * rows))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(rows - 0.5, -0.8))
    axes.set_axis_off()

    def write(x: float, y: float, text: str, **style: Any) -> None:
        axes.text(x, y, text, va="center", fontsize=9, parse_math=False, **style)

    row, legend = 0.0, dict[str, Any]()
    for trait in traits:
        places = {slot: row + n for n, slot in enumerate(network.predecessors(trait))}
        middle, row = fmean(places.values()), row + len(places) + 0.6
        for slot, y in places.items():
            edge = network.edges[slot, trait]
            style = {"linewidth": 0.5 + 1.5 * min(abs(edge["weight"]), 2), "color": _COLOURS[edge["origin"]]}
            (line,) = axes.plot((0.16, 1), (y, middle), "--" if edge["weight"] < 0 else "-", **style)
            legend.setdefault(edge["origin"].replace("_", " "), line)
            write(-0.02, y, nodes[slot]["label"], ha="right")
            write(0.14, y, f"{edge['weight']:+.1f}", ha="right", color="0.4")
        about = nodes[trait]
        ends = f"  ({about['low']} to {about['high']})" if about["form"] == "scale" else ""
        write(1.02, middle, about["label"] + ends, bbox={"boxstyle": "round", "fc": "0.94", "ec": "0.6"})
    if legend:
        axes.legend(
            legend.values(), legend, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False
        )
    else:
        write(0.5, 0, "No argument is linked to a trait.", ha="center")
    return figure
