"""A small catalogue and a few shorthands that the tests of the model and the engine share."""

from datetime import UTC, datetime, timedelta

START = datetime(2025, 1, 6, tzinfo=UTC)


def day(n):
    return START + timedelta(days=n)


def one_of(*values):
    return {"type": "string", "enum": list(values)}


def tool(name, required=(), /, **properties):
    return {
        "name": name,
        "input_schema": {"type": "object", "properties": properties, "required": list(required)},
    }


TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}

TOOLS = [
    tool(
        "book_flight",
        ["to"],
        to=TEXT,
        date={"type": "string", "format": "date"},
        cabin=one_of("economy", "premium_economy", "business", "first"),
        seat=one_of("aisle", "window", "middle"),
        passengers={"type": "integer", "minimum": 1},
        max_price=NUMBER,
    ),
    tool("book_hotel", room=one_of("standard", "deluxe", "suite"), guests=TEXT),
    tool("rent_car", car_class=one_of("luxury", "midsize", "economy")),
    tool("find_restaurant", price_range=one_of("cheap", "moderate", "expensive"), cuisine=TEXT),
    tool(
        "order_pizza",
        toppings={"type": "array", "items": one_of("ham", "olives", "onion", "basil", "egg")},
        crust=one_of("thin", "deep", "stuffed", "sourdough"),
        spice_level={"type": "integer", "minimum": 1, "maximum": 5},
        cut=FLAG,
        packing={"type": "object", "properties": {"box": one_of("square", "round")}},
    ),
    tool("set_thermostat", temperature=NUMBER, wake_time={"type": "string", "format": "time"}),
    tool("pay", ["payee", "amount"], payee=TEXT, amount=NUMBER, account_type=one_of("checking", "savings")),
    tool("delete_branch", name=TEXT, force=FLAG),
]


def repeat(engine, name, arguments, times, user="ana", **options):
    return [engine.observe(user, name, arguments, **options) for _ in range(times)]
