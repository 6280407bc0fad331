from penchant import Engine, ScriptedLLM


def tool(name, **choices):
    properties = {argument: {"enum": values} for argument, values in choices.items()}
    return {"name": name, "input_schema": {"type": "object", "properties": properties}}


tools = [
    tool("send_card", motif=["anchor", "fern", "comet"]),
    tool("order_mug", print=["whale", "fox", "saturn"]),
    tool("order_cake", topper=["ship", "acorn", "rocket"]),
]
sea = ["send_card.motif=anchor", "order_mug.print=whale", "order_cake.topper=ship"]
# A stand-in for a real model, which would be named as llm="provider/model".
engine = Engine(tools, llm=ScriptedLLM([{"reason": "loves the sea", "when": "always", "choices": sea}]))
for _ in range(6):
    engine.observe("ana", "send_card", {"motif": "anchor"})
    engine.observe("ana", "order_mug", {"print": "whale"})

[reason] = engine.reflect("ana")
assert reason.kind == "trait" and reason.posterior > 0.7
assert engine.decide("ana", "order_cake").best_guess == {"topper": "ship"}  # She never ordered one.

engine.retract("ana", reason.id)
assert engine.decide("ana", "order_cake").best_guess == {}

engine = Engine([tool("book_flight", cabin=["economy", "business"])])
for city in ("Rome", "Oslo", "Lima", "Cairo", "Delhi", "Tokyo"):
    for words, cabin in [("to meet a client", "business"), ("", "economy"), ("tomorrow", "economy")]:
        engine.observe(
            "ana", "book_flight", {"cabin": cabin}, context={"request": f"Fly me to {city} {words}"}
        )

[factor] = engine.factors("ana", learn=True)
assert factor.effects["book_flight.cabin"].polarity["business"] > 0.99

request = "I meet two clients in Quito"
assert engine.decide("ana", "book_flight", context={"request": request}).beliefs["cabin"].best == "business"
assert "→ cabin=business" in engine.precedents("ana", "book_flight", request)[0].path
