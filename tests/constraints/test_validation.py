"""The schema as a constraint: the public suites, and schemas that cannot be checked."""

import json
import runpy
from itertools import islice, product
from pathlib import Path

import jsonschema
import pytest

from penchant import Engine
from penchant.constraints import Checker
from tests.constraints.cases import tool_of


def wrapped(schema):
    """A tool whose one argument has this schema, with local references moved along."""

    def moved(node, data=False):
        if isinstance(node, list):
            return [moved(part, data) for part in node]
        if data or not isinstance(node, dict):
            return node
        copy = {word: moved(part, word in ("const", "enum")) for word, part in node.items()}
        for word in ("$ref", "$dynamicRef"):
            if isinstance(reference := copy.get(word), str) and (reference + "/").startswith("#/"):
                copy[word] = "#/properties/value" + reference[1:]
        return copy

    value = schema if '"$id"' in json.dumps(schema) else moved(schema)
    return {
        "name": "t",
        "parameters": {"type": "object", "properties": {"value": value}, "required": ["value"]},
    }


# Besides refRemote.json, the groups with a valid case that is refused. No invalid case is ever accepted.
NEEDS_A_REMOTE_SCHEMA = {
    "strict-tree schema, guards against misspelled properties",
    "tests for implementation dynamic anchor and reference link",
    "$ref and $dynamicAnchor are independent of order - $defs first",
    "$ref and $dynamicAnchor are independent of order - $ref first",
    "$ref to $dynamicRef finds detached $dynamicAnchor",
    "schema that uses custom metaschema with with no validation vocabulary",
}


def test_the_json_schema_suite(data):
    checker, agreed, refused = Checker(), 0, set()
    for file in sorted((data / "schemas/json_schema_suite/draft2020-12").glob("*.json")):
        for group in json.loads(file.read_text(encoding="utf-8")):
            engine = Engine([wrapped(group["schema"])])
            for case in group["tests"]:
                call, tool = {"value": case["data"]}, engine.tools["t"]
                ok = engine.check("ana", "t", call).ok
                assert case["valid"] or not ok, (group["description"], case["description"])
                agreed += ok == case["valid"]
                if file.stem == "refRemote":
                    continue
                if ok != case["valid"]:
                    refused.add(group["description"])
                # The schema taken apart for partial calls says the same as the whole.
                feasible = checker.feasible_set(tool, (), call, {})
                assert not (ok and feasible.violations), (group["description"], case["description"])
                assert ok or feasible.violations or feasible.needed or feasible.blanks, group["description"]
    assert refused == NEEDS_A_REMOTE_SCHEMA
    assert agreed > 1200


def lines(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def answers(options):
    """BFCL lists the right values of each argument, with "" for leaving it out."""

    def values(option):
        if isinstance(option, dict):
            return answers(option)
        return map(list, product(*map(values, option))) if isinstance(option, list) else [option]

    choices = (
        [v for o in (each if isinstance(each, list) else [each]) for v in values(o)]
        for each in options.values()
    )
    for chosen in islice(product(*choices), 20):
        yield {name: value for name, value in zip(options, chosen, strict=True) if value != ""}


def standard(node):
    """BFCL's schema in standard type names, worked out apart from the product."""
    names = {"dict": "object", "float": "number", "tuple": "array"}
    if not isinstance(node, dict):
        return node
    copy = {word: standard(part) for word, part in node.items() if (word, part) != ("type", "any")}
    return copy | {"type": names.get(kind, kind)} if isinstance(kind := copy.get("type"), str) else copy


def test_every_schema_valid_bfcl_answer_is_accepted(data):
    folder, accepted = data / "schemas/bfcl", 0
    truths = {entry["id"]: entry["ground_truth"] for entry in lines(folder / "live_simple.answers.jsonl")}
    for entry in lines(folder / "live_simple.jsonl"):
        (function,), (truth,) = entry["function"], truths[entry["id"]]
        engine, reference = (
            Engine([function]),
            jsonschema.Draft202012Validator(standard(function["parameters"])),
        )
        for call in filter(reference.is_valid, answers(*truth.values())):
            assert engine.check("ana", function["name"], call).ok, entry["id"]
            feasible = Checker().feasible_set(engine.tools[function["name"]], (), call, {})
            assert not feasible.violations and not feasible.needed, entry["id"]
            accepted += 1
    assert accepted > 258


@pytest.mark.parametrize(
    "file", ["schemas/mcp/github_tools.json", "schemas/sgd_tools.json", "tau/airline_tools.json"]
)
def test_an_empty_call_of_every_real_tool_can_be_completed(data, file):
    checker = Checker()
    for tool in Engine(data / file).tools.values():
        feasible = checker.feasible_set(tool, (), {}, {})
        assert not feasible.violations, tool.name
        assert (not feasible.needed) == checker.check(tool, (), tool.nest(feasible.blanks), {}).ok, tool.name
        jsonschema.Draft202012Validator.check_schema(checker.narrowed(tool, (), {}, {}, tool.arguments))


def test_the_airline_example_flags_the_bookings_with_several_certificates(data):
    results = runpy.run_path(Path(__file__).parents[2] / "examples/airline_policy.py")["replay"](data)
    several = [json.dumps(call["payment_methods"]).count("certificate_") > 1 for _, call, _ in results]
    assert [not verdict.ok for _, _, verdict in results] == several
    assert (sum(several), len(results)) == (6, 53)


@pytest.mark.parametrize(
    ("schema", "value"),
    [({"$ref": "other.json"}, 1), ({"type": "string", "pattern": "^(a|aa|a?)+$"}, "a" * 60 + "!")],
    ids=["outside reference", "runaway pattern"],
)
def test_what_cannot_be_checked_is_unknown(schema, value):
    problem = tool_of({"a": schema}), (), {"a": value}, {}
    for violations in (Checker().check(*problem).violations, Checker().feasible_set(*problem).violations):
        assert [violation.outcome for violation in violations] == ["unknown"]


def test_multiples_are_exact():
    tool = tool_of({"a": {"multipleOf": 0.01}})
    assert Checker().check(tool, (), {"a": 19.99}, {})
    assert Checker().check(tool, (), {"a": 19.996}, {}).repair == {"a": 20}


def test_a_null_that_the_schema_does_not_allow_is_unspecified():
    rows = {"type": "array", "items": {"type": "object", "properties": {"a": {"type": "integer"}}}}
    tool = tool_of({"a": {"type": "integer"}, "b": {"type": "integer"}, "rows": rows}, required=["b"])
    assert Checker().check(tool, (), {"a": None, "b": 1, "rows": [{"a": None}]}, {})
    assert [v.message for v in Checker().check(tool, (), {"b": None}, {}).violations] == ["b is required."]
