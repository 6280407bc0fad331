import json
import subprocess
import sys

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.errors import InvalidInput
from penchant.tools import Slot, load_tools
from penchant.vocabulary.declared import Edge
from penchant.vocabulary.graph import build_graph
from penchant.vocabulary.links import Link, Origin, Trait, link_from_dict, link_to_dict
from tests.vocabulary.schemas import single, tool

TOOLS = load_tools(
    [
        tool("book_flight", to="string", cabin=["economy", "business"], passengers="integer"),
        tool("book_hotel", room=["standard", "suite"], wing=["oak", "elm", "ash"], floor=[1, 2, 3]),
        tool("thrift", idioma=["es", "fr"], extras="object"),
    ]
)
ROOM, WING = Slot("book_hotel", "room"), Slot("book_hotel", "wing")


def graph_with(*edges):
    return build_graph(TOOLS, links=[edge.link() if isinstance(edge, Edge) else edge for edge in edges])


def test_links_are_found_by_slot_and_by_trait():
    graph = graph_with()
    assert list(graph.traits) == ["thrift", "party_size"]
    assert [str(link.slot) for link in graph.links_to("thrift")] == ["book_flight.cabin", "book_hotel.room"]
    assert graph.link(ROOM).scores == {"standard": 1, "suite": -1}
    assert (graph.link(WING), graph.links_to("eco")) == (None, ())


def test_transfer_can_be_turned_off():
    assert build_graph(TOOLS, links=graph_with().links, transfer=False).links == ()
    assert graph_with(Edge(*ROOM, None)).link(ROOM) is None
    assert graph_with(Edge(*ROOM, "thrift", weight=0)).link(ROOM) is None


@given(st.permutations([Origin.PROPOSED, Origin.LEARNED, Origin.DECLARED]), st.integers(1, 3))
def test_the_highest_origin_wins_in_any_order(origins, count):
    weights = {Origin.PROPOSED: 0.9, Origin.LEARNED: 0.5, Origin.DECLARED: 0.2}
    links = [Edge(*ROOM, "thrift", weight=weights[origin]).link(origin) for origin in origins[:count]]
    link = graph_with(*links).link(ROOM)
    assert link.weight == min(weights[origin] for origin in origins[:count])
    assert link.scores == {"standard": 1, "suite": -1}


def test_a_learned_cut_yields_to_a_learned_link_and_to_a_declared_one():
    cut = Edge(*ROOM, "thrift", weight=0).link(Origin.LEARNED)
    found = Edge(*ROOM, "space", high="suite", weight=0.4).link(Origin.LEARNED)
    assert graph_with(cut).link(ROOM) is None
    assert graph_with(found, cut).link(ROOM).trait.name == "space"
    assert graph_with(Edge(*ROOM, "thrift"), cut).link(ROOM).scores == {"standard": 1, "suite": -1}


def test_each_way_of_placing_values_gives_the_schemas_spellings():
    expected = {"oak": -1, "elm": 0, "ash": 1}
    assert graph_with(Edge(*WING, "thrift", order=["Oak", "elm", "ASH"])).link(WING).scores == expected
    assert graph_with(Edge(*WING, "thrift", scores=expected)).link(WING).scores == expected
    assert graph_with(Edge(*WING, "thrift", high="ash", low=["oak"])).link(WING).scores == {
        "ash": 1,
        "oak": -1,
    }
    assert graph_with(Edge("book_hotel", "floor", "thrift")).links[-1].scores == {1: -1, 2: 0, 3: 1}


def test_a_declared_common_value_gets_its_usual_meanings():
    assert graph_with(Edge("thrift", "idioma", "language")).links[-1].meanings == {
        "es": "spanish",
        "fr": "french",
    }


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        (Edge("book_hotl", "room", "thrift"), "Did you mean 'book_hotel'"),
        (Edge("book_hotel", "rom", None), "Did you mean 'room'"),
        (Edge(*ROOM, "thrift", high="standrd"), "Did you mean 'standard'"),
        (Edge(*WING, "thrift"), "give the order of its values, from premium to thrifty"),
        (Edge(*WING, "thrift", order=["oak", "oak"]), "placed twice"),
        (Edge(*WING, "thrift", order=["oak", "elm"], high="ash"), "only one of"),
        (Edge(*WING, "thrift", scores={"oak": 3}), "from -1 to 1"),
        (Edge(*WING, "thrift", high="oak", weight=float("nan")), "its weight"),
        (Edge(*WING, "language", high="oak"), "takes meanings, not scores"),
        (Edge(*WING, "thrift", order=[["oak"]]), "Expected a list of values"),
        (Edge(*WING, ""), "must be a name"),
        (Edge("thrift", "extras", "diet"), "no values that can be counted"),
    ],
)
def test_a_bad_declaration_is_an_error(edge, message):
    with pytest.raises(InvalidInput, match=message):
        graph_with(edge)


def test_one_name_cannot_be_two_kinds_of_trait():
    with pytest.raises(InvalidInput, match="both as a scale and as a common value"):
        graph_with(Edge(*ROOM, "taste"), Edge(*WING, "taste", high="oak"))


@pytest.mark.parametrize("origin", [Origin.LEARNED, Origin.PROPOSED])
def test_a_link_that_has_outlived_its_schema_is_dropped(origin):
    stale = [
        Edge("gone", "room", "thrift"),
        Edge("book_hotel", "gone", "eco"),
        Edge(*ROOM, "eco", high="hut"),
    ]
    assert graph_with(*(edge.link(origin) for edge in stale)) == graph_with()
    partly = Edge(*WING, "thrift", order=["oak", "gone", "elm"]).link(origin)
    assert graph_with(partly).link(WING).scores == {"oak": -1, "elm": 1}


def annotated(said):
    return single("book_hotel", "room", {"enum": ["standard", "suite"], "x-penchant": said})


def test_a_schema_can_declare_or_cut_a_link_and_code_overrides_it():
    catalogue = annotated({"trait": "space", "high": ["suite"], "weight": -0.5})
    assert build_graph(catalogue).links == (Link(ROOM, Trait("space", "scale"), -0.5, scores={"suite": 1}),)
    assert build_graph(catalogue, links=[Edge(*ROOM, None).link()]).links == ()
    for said in ({"transfer": False}, {"trait": None}, {"weight": 0}, "request"):
        assert build_graph(annotated(said)).links == ()


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ({"triat": "eco"}, "Did you mean 'trait'"),
        ({"high": "suite"}, "names no trait"),
        ({"transfer": 0}, "true or"),
    ],
)
def test_a_bad_annotation_is_an_error(said, message):
    with pytest.raises(InvalidInput, match=message):
        build_graph(annotated(said))


VALUES = st.text() | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)


@given(st.dictionaries(VALUES, st.floats(-1, 1)), st.dictionaries(VALUES, VALUES), st.sampled_from(Origin))
def test_a_link_survives_json_with_its_types(scores, meanings, origin):
    for link in (
        Link(ROOM, Trait("t", "scale", "a", "b"), -0.5, origin, scores=scores),
        Link(ROOM, Trait("t", "value"), 0.5, origin, meanings=meanings),
    ):
        assert repr(link_from_dict(json.loads(json.dumps(link_to_dict(link))))) == repr(link)


def test_networkx_has_tools_slots_and_traits(tmp_path):
    nx.write_graphml(graph_with(Edge(*ROOM, "thrift", weight=-0.5)).to_networkx(), tmp_path / "graph.graphml")
    network = nx.read_graphml(tmp_path / "graph.graphml")
    assert [network.nodes[node]["kind"] for node in ("thrift", "trait:thrift", "book_flight.to")] == [
        "tool",
        "trait",
        "slot",
    ]
    assert nx.shortest_path(network, "book_hotel", "trait:thrift") == [
        "book_hotel",
        str(ROOM),
        "trait:thrift",
    ]
    edge = network.edges[str(ROOM), "trait:thrift"]
    assert (edge["weight"], edge["origin"]) == (-0.5, "declared")
    assert network.nodes["book_flight.to"]["role"] == "request"


def test_building_a_graph_does_not_load_networkx():
    code = "import sys, penchant; penchant.Engine([]); print('networkx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
