import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from penchant.tools import load_tools
from penchant.tools.kinds import Array, Enumerated, Number, Opaque, Untyped


def domain(schema, name="x"):
    parameters = {"properties": {name: schema}, "$defs": {"seat/s": {"enum": ["aisle", "window"]}}}
    return load_tools([{"name": "t", "parameters": parameters}])["t"].arguments[name].domain


SEAT = {"$ref": "#/$defs/seat~1s"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"anyOf": [SEAT, {"type": "null"}]}, Enumerated("string", ("aisle", "window"))),
        ({"allOf": [SEAT, {"enum": ["window", "roof"]}]}, Enumerated("string", ("window",))),
        ({"type": "array", "items": SEAT}, Array(Enumerated("string", ("aisle", "window")))),
        ({"anyOf": [{"type": "boolean"}, {"const": "auto"}]}, Enumerated("string", (False, True, "auto"))),
        ({"type": "string", "enum": ["a", 1]}, Enumerated("string", ("a",))),
        ({"type": ["integer", "number", "null"]}, Number("number")),
        ({"type": "number", "minimum": 1, "allOf": [{"minimum": 3}]}, Number("number", minimum=3)),
        ({"type": "integer", "minimum": 0, "maximum": 1e200}, Number("integer", minimum=0, maximum=1e200)),
        ({"type": "array", "prefixItems": [{"type": "number"}]}, Opaque()),
        ({"type": "array", "items": {"type": "object"}}, Opaque()),
        ({}, Untyped()),
    ],
)
def test_domains(schema, expected):
    assert domain(schema) == expected


halves = st.integers(-20, 20).map(lambda n: n / 2)


@given(
    st.fixed_dictionaries(
        {"type": st.just("integer"), "minimum": halves, "maximum": halves},
        optional={
            "exclusiveMinimum": halves,
            "exclusiveMaximum": halves,
            "multipleOf": st.sampled_from([0.5, 1.5, 2, 3]),
        },
    )
)
def test_a_short_range_lists_exactly_the_valid_integers(schema):
    valid = tuple(filter(Draft202012Validator(schema).is_valid, range(-11, 12)))
    assert (domain(schema).values or ()) == valid


@pytest.mark.parametrize(
    ("schema", "written", "meant"),
    [
        ({"enum": ["basic_economy"]}, " Basic Economy", "basic_economy"),
        ({"enum": ["m", "M"]}, "M", "M"),
        ({"enum": ["café"]}, "Cafe\u0301", "café"),
        ({"enum": ["1", "2"]}, 2.0, "2"),
        ({"enum": ["7"]}, "007", None),
        ({"enum": ["True", "False"]}, True, "True"),
        ({"enum": [0, 1]}, True, None),
        ({"type": "boolean"}, "Yes", True),
        ({"type": "integer"}, "2", 2),
        ({"type": "integer"}, 2.5, None),
        ({"type": "number", "maximum": 5}, 6, None),
        ({"type": "number"}, float("nan"), None),
        ({"type": "string"}, "x" * 999, None),
        ({}, 2, 2),
        ({}, False, False),
    ],
)
def test_the_same_choice_in_another_spelling(schema, written, meant):
    assert repr(domain(schema).canonical(written)) == repr(meant)


def test_times_lie_on_a_line():
    clock = domain({"type": "string"}, "pickupTime")
    assert clock.ordered
    assert clock.key("7:30 pm") == clock.key("19:30") != clock.key("07:30")
    assert (clock.position("12:15 am"), clock.position("13:00 pm")) == (0.25, None)
