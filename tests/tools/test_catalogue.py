import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.errors import InvalidInput
from penchant.tools import Slot, load_tools


def tool_of(schema):
    return load_tools([{"name": "book", "parameters": schema}])["book"]


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


BOOK = tool_of(
    record("to", "seat", to={}, seat=record("side", side={}, legs=record("room", room={})), **{"a.b": {}})
)


def test_nested_arguments_have_paths():
    required = {path: argument.required for path, argument in BOOK.arguments.items()}
    assert required == {"to": True, "seat.side": True, "seat.legs.room": False, "a.b": False}
    assert BOOK.flatten({"to": None, "seat": {"side": "left", "new": 1}}) == {
        "seat.side": "left",
        "seat.new": 1,
    }


@given(st.dictionaries(st.sampled_from([*BOOK.arguments, "seat.new", "x.y"]), st.integers()))
def test_flatten_undoes_nest(flat):
    assert BOOK.flatten(BOOK.nest(flat)) == flat


def test_unknown_names_get_suggestions():
    catalogue = load_tools([BOOK])
    with pytest.raises(InvalidInput, match="Did you mean 'book'"):
        catalogue.tool("Boook")
    with pytest.raises(InvalidInput, match=r"Did you mean 'seat\.side'"):
        catalogue.argument(Slot("book", "seat.sid"))


def test_arguments_from_every_part_of_a_schema():
    tool = tool_of(
        {
            "properties": {"banned": False},
            "required": ["undeclared"],
            "oneOf": [record("by", by={"const": "rail"}), record("by", by={"const": "air"}, cabin={})],
            "if": {"required": ["cabin"]},
            "then": record("meal", meal={"type": "boolean"}),
        }
    )
    assert {a.path: (a.required, a.domain.values) for a in tool.arguments.values()} == {
        "by": (True, ("rail", "air")),
        "cabin": (False, None),
        "meal": (False, (False, True)),
        "undeclared": (True, None),
    }


def test_one_branch_does_not_narrow_what_the_others_allow():
    declared = record(n={"type": "integer", "minimum": 0, "maximum": 3})
    branches = {"anyOf": [record(n={"multipleOf": 2}), {"required": ["m"]}]}
    for schema in (declared | branches, {"allOf": [branches, declared]}):
        assert tool_of(schema).arguments["n"].domain.values == (0, 1, 2, 3)


def test_types_that_all_refer_to_each_other_are_read_less_deeply():
    links = {f"t{n}": {"$ref": f"#/$defs/t{n}"} for n in range(9)}
    tool = tool_of({"properties": links, "$defs": {name: {"properties": links} for name in links}})
    assert 81 <= len(tool.arguments) <= 2000
    assert tool.arguments["t0.t0"].domain.type == "opaque"
