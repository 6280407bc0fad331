from penchant import Edge, Engine


def tool(name, **properties):
    return {"name": name, "parameters": {"type": "object", "properties": properties}}


tools = [
    tool("book_flight", to={"type": "string"}, cabin={"enum": ["business", "economy", "first"]}),
    tool("find_restaurant", price={"enum": ["$", "$$", "$$$"]}),
    tool("book_hotel", room={"enum": ["suite", "standard", "deluxe"]}),
    tool("hire_yurt", felt={"enum": ["khan", "nomad", "herder"]}),
]
engine = Engine(tools)
for _ in range(4):
    engine.observe("ana", "book_flight", {"to": "Rome", "cabin": "economy"})
    engine.observe("ana", "find_restaurant", {"price": "$"})

decision = engine.decide("ana", "book_hotel")
assert decision.best_guess == {"room": "standard"}
assert decision.arguments == {}  # What only transferred is confirmed, never filled.

edges = [
    Edge("hire_yurt", "felt", "thrift", order=["khan", "herder", "nomad"]),
    Edge("find_restaurant", "price", None),  # No transfer to or from this slot.
]
graph = Engine(tools, edges=edges).graph
assert graph.edges["hire_yurt.felt", "thrift"]["origin"] == "declared"
assert not graph.has_edge("find_restaurant.price", "thrift")

felt = {"enum": ["khan", "nomad"], "x-penchant": {"trait": "thrift", "high": "nomad", "low": "khan"}}
assert Engine([tool("hire_yurt", felt=felt)]).graph.has_edge("hire_yurt.felt", "thrift")

from penchant import ScriptedLLM
from penchant.engine.edges import propose_edges, save_edges

# In real use, the name of a capable model.
llm = ScriptedLLM([{"edges": [{"argument": "felt", "trait": "thrift", "values": ["nomad", "khan"]}]}])
save_edges(propose_edges(tools, llm), "edges.json")
assert Engine(tools, edges="edges.json").graph.edges["hire_yurt.felt", "thrift"]["origin"] == "proposed"

from penchant.engine.drawing import draw

assert engine.graph.nodes["book_flight.to"]["role"] == "request"
draw(engine.graph, "graph.graphml")
