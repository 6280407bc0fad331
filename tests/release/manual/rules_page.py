from penchant import Engine, RuleConflict

flight = {
    "to": {"type": "string"},
    "cabin": {"enum": ["basic", "economy", "business"]},
    "hours": {"type": "number"},
    "passengers": {"type": "integer", "minimum": 1},
    "max_price": {"type": "number"},
}
engine = Engine([{"name": "book_flight", "parameters": {"type": "object", "properties": flight}}])
engine.tell("ana", "book_flight", "cabin", "economy")
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")
engine.require("ana", "book_flight", 'implies(hours > 6, cabin != "basic")')

verdict = engine.check("ana", "book_flight", {"hours": 9, "cabin": "basic", "max_price": 520})
assert not verdict.ok
assert verdict.violations[0].message == (
    'The rule "Never over 400 euros" (max_price <= 400) is broken by max_price=520.'
)
assert verdict.repair == {"hours": 9, "cabin": "economy", "max_price": 400}

assert engine.check("ana", "book_flight", {"hours": 2, "max_price": 300}).ok
assert engine.check("ana", "book_flight", {"hours": 9, "max_price": 300}).violations[0].outcome == "unproven"

engine.require("ben", "book_flight", "not given(passengers) or passengers <= 4")
assert engine.check("ben", "book_flight", {"to": "Rome"}).ok

small = engine.require("ana", None, "party_size <= 4", trait="party_size")
try:
    engine.require("ana", "book_flight", "passengers >= 6")
except RuleConflict as conflict:
    assert small in conflict.rules and len(conflict.rules) == 2
engine.retract("ana", small)

decision = engine.decide("ana", "book_flight", {"hours": 9})
assert decision.arguments == {"hours": 9, "cabin": "economy", "max_price": 400}

decision = engine.decide("ana", "book_flight", {"hours": 9, "cabin": "basic"})
assert not decision.ready and decision.question.options == ("economy", "business")
