import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from penchant.errors import InvalidInput
from penchant.tools import Tool
from penchant.tools.normalise import _KEYWORDS, normalise


def standard(argument, **root):
    return normalise({"properties": {"x": argument}, **root}, "book")["properties"]["x"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"type": "dict"}, {"type": "object"}),
        ({"type": "tuple", "items": {"type": "float"}}, {"type": "array", "items": {"type": "number"}}),
        ({"type": ["int", "Integer", "bool", None]}, {"type": ["integer", "boolean", "null"]}),
        ({"type": str}, {"type": "string"}),
        ({"type": "any", "default": {"type": "dict"}}, {"default": {"type": "dict"}}),
        ({"type": "ARRAY", "min_items": "1"}, {"type": "array", "minItems": 1}),
        ({"type": "INTEGER", "enum": ["1", "2"]}, {"type": "integer", "enum": [1, 2]}),
        ({"type": "array", "enum": ["a"]}, {"type": "array", "items": {"enum": ["a"]}}),
        ({"const": 1, "nullable": True}, {"anyOf": [{"const": 1}, {"type": "null"}]}),
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"items": [{}], "additionalItems": False}, {"prefixItems": [{}], "items": False}),
        ({"dependencies": {"a": ["b"]}}, {"dependentRequired": {"a": ["b"]}}),
        ({"properties": {"type": {"required": True}}}, {"properties": {"type": {}}, "required": ["type"]}),
        ({"pattern": r"^(?<word>\p{L}+)$"}, {"pattern": r"^(?<word>\p{L}+)$"}),
    ],
)
def test_dialects(written, meant):
    before = copy.deepcopy(written)
    assert standard(written) == meant
    assert written == before


def test_an_unknown_type_is_unconstrained_with_a_warning():
    with pytest.warns(UserWarning, match=r"unknown type 'HashMap' at properties\.x\.type"):
        assert standard({"type": "HashMap", "description": "d"}) == {"description": "d"}


def test_a_reference_may_point_outside_the_standard_keywords():
    schema = {"properties": {"x": {"$ref": "#/components/Seat"}}, "components": {"Seat": {"type": "str"}}}
    assert normalise(schema, "book")["components"]["Seat"] == {"type": "string"}


@pytest.mark.parametrize(
    ("argument", "place"),
    [
        ("string", "x"),
        ({"type": 5}, "x.type"),
        ({"enum": "economy"}, "x.enum"),
        ({"enum": [float("nan")]}, "x.enum.0"),
        ({"minimum": "low"}, "x.minimum"),
        ({"multipleOf": 0}, "x.multipleOf"),
        ({"maxLength": -1}, "x.maxLength"),
        ({"pattern": "("}, "x.pattern"),
        ({"required": "to"}, "x.required"),
        ({"properties": ["to"]}, "x.properties"),
        ({"anyOf": [{}, {"items": 3}]}, "x.anyOf.1.items"),
        ({"$ref": "#/$defs/Nothing"}, r"x.\$ref"),
    ],
)
def test_a_fault_is_named_by_its_place(argument, place):
    with pytest.raises(InvalidInput, match=f"Tool 'book': 'properties.{place}' must be"):
        standard(argument)


def test_limits():
    endless = {}
    endless["items"] = endless
    shared = {}
    for _ in range(25):
        shared = {"allOf": [shared, shared]}
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
    chain = {f"d{n}": {"$ref": f"#/$defs/d{n + 1}"} for n in range(2000)} | {"d2000": {}}
    loop = {"d0": {"anyOf": [{"$ref": "#/$defs/d1"}]}, "d1": {"$ref": "#/$defs/d0"}}
    start = {"$ref": "#/$defs/d0"}
    for argument, definitions, message in [
        (endless, {}, "nested"),
        (shared, {}, "size limit"),
        ({"enum": list(range(60_000))}, {}, "size limit"),
        (start, doubling, "expand past"),
        (start, chain, "nested"),
        (start, loop, "cycle"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            standard(argument, **{"$defs": definitions})


keywords = st.sampled_from(
    [*_KEYWORDS, *["type", "properties", "items", "anyOf"] * 9, "nullable", "dependencies"]
)
leaves = st.sampled_from([None, True, False, 0, 2, 0.5, "", "string", "integer", "array", "object", "#", {}])
junk = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keywords, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=400)
@pytest.mark.filterwarnings("ignore:Tool")
@given(st.dictionaries(keywords, junk, max_size=3))
def test_whatever_loads_passes_the_meta_schema(argument):
    try:
        schema = normalise({"properties": {"x": argument}}, "t")
    except InvalidInput:
        return
    Draft202012Validator.check_schema(schema)
    assert Tool("t", "", schema).arguments
    assert normalise(schema, "t") == schema


def test_the_json_schema_suite_is_left_as_it_is(data):
    def bare(node):
        if isinstance(node, dict):
            return {key: bare(value) for key, value in node.items() if key != "$schema"}
        return [bare(value) for value in node] if isinstance(node, list) else node

    files = sorted((data / "schemas/json_schema_suite/draft2020-12").glob("*.json"))
    schemas = [case["schema"] for file in files for case in json.loads(file.read_text())]
    assert len(schemas) > 300
    for schema in schemas:
        rooted = {"$id": "urn:test:x", **schema} if isinstance(schema, dict) else schema
        assert bare(standard(rooted)) == bare(rooted)
