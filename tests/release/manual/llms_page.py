from penchant import Engine
from penchant.llm_adapters import ScriptedLLM

properties = {
    "to": {"type": "string"},
    "seat": {"enum": ["aisle", "window", "middle"]},
    "max_price": {"type": "number"},
}
tools = [
    {"name": "book_flight", "parameters": {"type": "object", "properties": properties, "required": ["to"]}}
]

usual = {"whose": "user", "scope": "standing", "when": ""}
items = [
    {
        "quote": "always take the aisle",
        "about": "book_flight.seat",
        "value": "aisle",
        "attitude": "prefer",
        **usual,
    },
    {
        "quote": "Never over 400",
        "about": "book_flight.max_price",
        "value": "400",
        "attitude": "at_most",
        **usual,
    },
    {
        "quote": "I love the window",
        "about": "book_flight.seat",
        "value": "window",
        "attitude": "prefer",
        **usual,
    },
]
engine = Engine(tools, llm=ScriptedLLM([{"items": items}, {"to": "Lisbon"}]))

chat = [{"role": "user", "content": "I always take the aisle. Never over 400 euros."}]
statement, rule = engine.ingest("ana", chat, session="s1")  # She never said the third.
assert (statement.value, statement.quote) == ("aisle", "I always take the aisle.")
assert (rule.expression, rule.status) == ("max_price <= 400", "proposed")
engine.accept("ana", rule.id)
assert engine.ingest("ana", chat, session="s1") == []

decision = engine.complete(
    "ana", "book_flight", messages=[{"role": "user", "content": "To Lisbon, window this time"}]
)
assert decision.ready
assert decision.arguments == {"to": "Lisbon", "seat": "window", "max_price": 400}
assert decision.sources == {"to": "user", "seat": "user", "max_price": "rule"}

from penchant import Policy

engine = Engine(tools, policy=Policy(language="es"))
decision = engine.decide("bo", "book_flight")
assert decision.question.text.startswith("¿")
assert engine.reply(decision, "Lisboa").arguments == {"to": "Lisboa"}
