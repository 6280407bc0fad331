import json
import os

import networkx as nx
import pytest

from penchant.engine.drawing import draw
from penchant.engine.edges import Edge, as_links, load_edges, propose_edges, save_edges
from penchant.errors import InvalidInput, LLMError
from penchant.llm_adapters import LiteLLM, ScriptedLLM
from penchant.tools import load_tools
from penchant.vocabulary import Origin, build_graph
from tests.vocabulary.schemas import single, tool

TOOLS = load_tools(
    [
        tool("book_flight", to="string", cabin=["economy", "business"]),
        tool(
            "hire_yurt", date="string", felt=["khan", "nomad", "herder"], idioma=["es", "fr"], stove="boolean"
        ),
    ]
)
FELT = {"argument": "felt", "trait": "thrift", "values": ["Nomad", "herder", "khan"]}


def proposed(*edges):
    return propose_edges(TOOLS, ScriptedLLM([{"edges": edges}]))


def test_proposals_become_links_in_the_schemas_spellings():
    felt, idioma, stove = proposed(
        FELT,
        {"argument": "idioma", "trait": "language", "values": []},
        {"argument": "stove", "trait": "eco", "values": ["False", "True"]},
    )
    assert (felt.origin, felt.scores) == (Origin.PROPOSED, {"nomad": 1, "herder": 0, "khan": -1})
    assert idioma.meanings == {"es": "spanish", "fr": "french"}
    assert stove.scores == {False: 1, True: -1}


def test_the_model_is_asked_only_about_unlinked_preferences():
    def asked(**options):
        llm = ScriptedLLM(lambda request: {"edges": []})
        propose_edges(TOOLS, llm, **options)
        return [a["name"] for r in llm.requests for a in json.loads(r.messages[-1]["content"])["arguments"]]

    assert asked() == ["felt", "idioma", "stove"]
    assert asked(everything=True) == ["cabin", "felt", "idioma", "stove"]


@pytest.mark.parametrize(
    "edge",
    [
        {"argument": "date", "trait": "thrift", "values": ["a", "b"]},
        {"argument": "ghost", "trait": "language"},
        {"argument": "idioma", "trait": "charm"},
        {"argument": "idioma", "trait": None},
        {"argument": "idioma", "trait": "party_size"},
        {"argument": "idioma", "trait": "diet"},
        {"argument": "idioma", "trait": "thrift", "values": ["es"]},
        {"argument": "idioma", "trait": "thrift", "values": ["es", "fr", "es"]},
        {"argument": "idioma", "trait": "thrift", "values": ["es", "fr", {"a": 1}]},
    ],
)
def test_a_proposal_that_does_not_suit_the_schema_is_dropped_alone(edge):
    assert proposed(edge, FELT) == proposed(FELT) != []


@pytest.mark.parametrize("reply", ["", "No edges.", {"links": []}, {"edges": ["felt"]}])
def test_an_unusable_reply_is_an_error(reply):
    with pytest.raises(LLMError):
        propose_edges(TOOLS, ScriptedLLM([reply]))


def test_proposing_needs_a_model():
    with pytest.raises(LLMError, match="PENCHANT_LLM"):
        propose_edges(TOOLS)


@pytest.mark.llm
def test_a_real_model_proposes_a_usable_edge():
    if not (name := os.environ.get("PENCHANT_TEST_LLM")):
        pytest.skip("PENCHANT_TEST_LLM names no model")
    base, key = (os.environ.get(f"PENCHANT_TEST_LLM_API_{part}") for part in ("BASE", "KEY"))
    catalogue = single(
        "hire_canoe", "aboard", {"type": "integer", "minimum": 1, "maximum": 4}, "How many are coming."
    )
    links = propose_edges(catalogue, LiteLLM(name, api_base=base, api_key=key), everything=True)
    assert [(link.slot.argument, link.origin) for link in links] == [("aboard", Origin.PROPOSED)]
    assert build_graph(catalogue, links=links).links == tuple(links)


def test_saved_edges_load_as_they_were(tmp_path):
    path, cut = tmp_path / "edges.json", Edge("book_flight", "cabin", None)
    save_edges([*proposed(FELT), cut], path)
    assert load_edges(path) == [*proposed(FELT), cut.link()]
    assert as_links(TOOLS, path) == as_links(TOOLS, [str(path)]) == load_edges(path)
    text = path.read_text(encoding="utf-8")
    path.write_text(text, encoding="utf-16", newline="\r\n")
    assert [str(link.slot) for link in build_graph(TOOLS, links=load_edges(path)).links] == ["hire_yurt.felt"]
    save_edges([], path)
    assert load_edges(path) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2"),
        ("penchant.edges", "other", "not a file of edges"),
        ('"edges":', '"links":', "no list"),
        ('"weight"', '"wait"', "edge 1: A link has no 'weight'"),
        ("0.7", '"much"', "its weight must be"),
        ('"proposed"', '"guessed"', "'guessed' is not a valid Origin"),
        ("\n]}", "", "not valid JSON"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, old, new, message):
    path = tmp_path / "edges.json"
    save_edges(proposed(FELT), path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InvalidInput, match=message):
        load_edges(path)


def test_what_is_not_an_edge_is_refused(tmp_path):
    for edges, message in [
        (3, "Expected an Edge"),
        ([{"tool": "book_flight"}], "Expected an Edge"),
        (Edge("book_flight", "cabn", "thrift"), "Did you mean 'cabin'"),
        (tmp_path / "absent.json", "absent.json"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            as_links(TOOLS, edges)
    with pytest.raises(InvalidInput, match="Cannot write"):
        save_edges([], tmp_path / "absent" / "edges.json")


def test_the_graph_is_drawn_or_written_by_the_files_suffix(tmp_path):
    graph = build_graph(TOOLS, links=[Edge("hire_yurt", "felt", r"$\cost$", high="khan", weight=-1).link()])
    for name in ("graph.png", "graph.svg", "graph.graphml"):
        draw(graph, tmp_path / name)
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")
    assert "hire_yurt.felt" in (tmp_path / "graph.svg").read_text(encoding="utf-8")
    assert nx.read_graphml(tmp_path / "graph.graphml").has_edge("book_flight.cabin", "thrift")
    draw(build_graph(TOOLS, transfer=False).to_networkx(), tmp_path / "empty.svg")
    assert "No argument is linked" in (tmp_path / "empty.svg").read_text(encoding="utf-8")
    with pytest.raises(InvalidInput, match=r"Did you mean '\.png'"):
        draw(graph, tmp_path / "graph.pgn")
    with pytest.raises(InvalidInput, match="Cannot write"):
        draw(graph, tmp_path / "absent" / "graph.graphml")
