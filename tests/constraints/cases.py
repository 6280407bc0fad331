"""Tools, rules and generators that the tests of constraints share."""

from datetime import UTC, datetime

from hypothesis import strategies as st

from penchant.evidence import Rule
from penchant.tools import Tool

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def tool_of(properties, **keywords):
    return Tool("book", "", {"type": "object", "properties": properties, **keywords})


def rules_of(*expressions):
    return tuple(
        Rule(id=f"r{n}", user="ana", at=NOW, tool="book", expression=e) for n, e in enumerate(expressions)
    )


PAYMENT = {
    "type": "object",
    "properties": {"id": {"type": "string"}, "amount": {"type": "number"}},
    "required": ["id", "amount"],
}
TRIP = tool_of(
    {
        "from": {"type": "string"},
        "to": {"type": "string"},
        "cabin": {"type": "string", "enum": ["basic", "economy", "business", "first"]},
        "hours": {"type": "number"},
        "party": {"type": "integer", "minimum": 1, "maximum": 9},
        "nights": {"type": "integer", "minimum": 1},
        "price": {"type": "number"},
        "amount": {"type": "number"},
        "max_price": {"type": "number"},
        "min_stars": {"type": "integer", "minimum": 1, "maximum": 5},
        "bags": {"type": "integer", "default": 2},
        "refundable": {"type": "boolean"},
        "date": {"type": "string", "format": "date"},
        "back": {"type": "string", "format": "date"},
        "start": {"type": "string"},
        "path": {"type": "string"},
        "extras": {"type": "array", "items": {"enum": ["wifi", "meal", "lounge"]}, "uniqueItems": True},
        "payments": {"type": "array", "items": PAYMENT},
        "seat": {
            "type": "object",
            "properties": {"row": {"type": "integer"}, "side": {"enum": ["aisle", "window"]}},
        },
        "max-wait": {"type": "integer"},
    },
    additionalProperties=False,
)

# Every domain is closed and small, so that all calls can be listed.
SMALL = {
    "a": {"enum": ["x", "y", "東京"]},
    "n": {"type": "integer", "minimum": 0, "maximum": 3},
    "m": {"type": "integer", "minimum": 1, "maximum": 3, "default": 2},
    "b": {"type": "boolean"},
}
SMALL_VALUES = {"a": ["x", "y", "東京"], "n": [0, 1, 2, 3], "m": [1, 2, 3], "b": [False, True]}
SMALL_TOOLS = [
    tool_of(SMALL, **keywords)
    for keywords in (
        {},
        {"required": ["a", "n"], "additionalProperties": False},
        {"dependentRequired": {"b": ["n"]}},
        {
            "if": {"properties": {"a": {"const": "x"}}, "required": ["a"]},
            "then": {"properties": {"n": {"maximum": 1}}, "required": ["n"]},
        },
        {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {
            "anyOf": [
                {"properties": {"n": {"multipleOf": 2}}},
                {"not": {"required": ["m"]}},
            ],
            "minProperties": 2,
        },
    )
]

WIDE = tool_of(
    SMALL
    | {
        "x": {"type": "number"},
        "s": {"type": "string"},
        "t": {"type": "string"},
        "d": {"type": "string", "format": "date"},
        "xs": {"type": "array", "items": {"type": "integer"}},
        "u": {},
        "ps": {"type": "array", "items": PAYMENT},
    }
)
TEXTS = [
    "",
    "a",
    "A",
    "ab",
    "東京",
    "C:\\users",
    "\\u{41}",
    'say "hi"',
    "\U000e0041😀",
    "/tmp",
    "/tmp/a",
    "/etc",
]
DATES = ["2025-12-31", "2026-01-01", "2026-03-15"]
WIDE_VALUES = {name: st.sampled_from(values) for name, values in SMALL_VALUES.items()} | {
    "x": st.sampled_from([0, 0.1, 0.3, -2.5, 7, 1e-7, 1e15]),
    "s": st.sampled_from(TEXTS),
    "t": st.sampled_from(TEXTS),
    "d": st.sampled_from(DATES),
    "u": st.sampled_from([1, True, "1", "a", "ab", ["a"], ["ab"], [1], []]),
    "xs": st.lists(st.integers(-2, 3), max_size=3),
    "ps": st.lists(
        st.fixed_dictionaries({"id": st.sampled_from(TEXTS), "amount": st.sampled_from([1, 2.5])}), max_size=2
    ),
}


def spelled(template, *parts):
    return st.tuples(*parts).map(lambda chosen: template.format(*chosen))


def _numbers(leaves):
    def grow(inner):
        return (
            spelled("({} {} {})", inner, st.sampled_from(["+", "-", "*", "/", "//", "%"]), inner)
            | spelled("{}({}, {})", st.sampled_from(["min", "max"]), inner, inner)
            | spelled("abs({})", inner)
            | spelled("({} if b else {})", inner, inner)
        )

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=3)


def _logic(atoms):
    def grow(inner):
        return (
            spelled("({} {} {})", inner, st.sampled_from(["and", "or"]), inner)
            | spelled("(not {})", inner)
            | spelled("implies({}, {})", inner, inner)
        )

    return st.recursive(atoms, grow, max_leaves=3)


RELATIONS = st.sampled_from(["<", "<=", "==", "!=", ">", ">="])
_small = _numbers(["n", "m", "0", "1", "2", "1.5"])
_small_atoms = spelled("{} {} {}", _small, RELATIONS, _small) | st.sampled_from(
    [
        'a == "x"',
        'a != "東京"',
        'a in ["x", "y"]',
        "len(a) == 2",
        "b",
        "given(b)",
        "given(m)",
        "given(a)",
        "n in [1, 3]",
    ]
)
small_rules = _logic(_small_atoms)
small_calls = st.fixed_dictionaries({}, optional={n: st.sampled_from(v) for n, v in SMALL_VALUES.items()})

_wide = _numbers(
    [
        "n",
        "x",
        "0.1",
        "0.2",
        "-3",
        "len(s)",
        "len(xs)",
        "sum(xs)",
        "xs[0]",
        "xs[-1]",
        "sum(p.amount for p in ps)",
    ]
)
_text = st.sampled_from(TEXTS).map(repr) | st.just("t")
wide_rules = _logic(
    spelled("{} {} {}", _wide, RELATIONS, _wide)
    | spelled("s {} {}", st.sampled_from(["==", "!=", "in"]), _text)
    | spelled("s.{}({})", st.sampled_from(["startswith", "endswith"]), _text)
    | spelled("d {} {!r}", RELATIONS, st.sampled_from(DATES))
    | spelled("{}(v {} n for v in xs if v != 0)", st.sampled_from(["any", "all"]), RELATIONS)
    | spelled("sum(p.id.startswith({}) for p in ps) <= 1", _text)
    | st.sampled_from(
        ['within(s, "/tmp")', "n in xs", "xs == [1, 2]", 'd.startswith("2026")', "given(ps[1].id)"]
    )
    | st.sampled_from(["u == 1", "u != True", 'u == "a"', '"a" in u', 'u in ["a", 2]', "u == n", "u == s"])
    | st.sampled_from(['s.lower() == "a"', '"b" not in s.lower()', "s.lower() == t.lower()"])
    | st.sampled_from(["total(x, days=1) <= 1", "calls(hours=1) + n < 3", 's != "2026-01-01"'])
    | _small_atoms
)
wide_calls = st.fixed_dictionaries(WIDE_VALUES).flatmap(
    lambda call: st.sets(st.sampled_from(list(call)), max_size=2).map(
        lambda gone: {name: value for name, value in call.items() if name not in gone}
    )
)
