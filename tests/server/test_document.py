"""Requests generated from the OpenAPI document get no server error, and responses fit it."""

import json
import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from penchant.server import openapi

EXAMPLES = int(os.environ.get("PENCHANT_FUZZ_EXAMPLES", "3"))  # For each route.
HEADERS = {"Authorization": "Bearer admin"}
KNOWN = {"user": "ana", "tool": "book_flight", "argument": "cabin"}

values = st.recursive(
    st.sampled_from([None, True, -1, 1e308, "", "cabin", "items[0].x", "\ud800", "2026-01-01", "ask"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["cabin", "x", ""]), inner),
    max_leaves=3,
)


def test_generated_requests(post):
    schema = schemathesis.openapi.from_asgi("/openapi.json", post.apps[0])
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    for path in openapi()["paths"].keys() - {"/health"}:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(schema[path]["POST"].as_strategy(), st.booleans())
        def send(case, names_known_things):
            if names_known_things and isinstance(case.body, dict):  # Or few requests would get far.
                case.body |= {key: name for key, name in KNOWN.items() if key in case.body}
            case.call_and_validate(headers=HEADERS, checks=checks)

        send()


def places(node):
    """Each container in a JSON value, with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        if key != "beliefs":  # They are never read back.
            yield node, key
            yield from places(node[key])


@pytest.mark.parametrize("verb", ["answer", "learn", "release", "feedback", "reply", "word"])
def test_no_changed_field_of_what_comes_back_is_a_server_error(post, verb):
    ran = post.admit("book_flight", {"to": "Rome"}, "A flight to Rome")
    asked = post.admit("book_flight", {"to": "Rome"}, "A flight to Rome", user="bo")
    decision = {"decision": asked["ticket"]["decision"]}
    text = json.dumps(
        {
            "answer": {"ruling": asked, "value": "economy"},
            "feedback": decision | {"arguments": ran["arguments"]},
            "reply": decision | {"text": "economy"},
            "word": decision,
        }.get(verb, {"ruling": ran})
    )

    @settings(max_examples=8 * EXAMPLES, phases=[Phase.generate])
    @given(st.integers(0, len(list(places(json.loads(text)))) - 1), values)
    def send(place, value):
        body = json.loads(text)
        node, key = list(places(body))[place]
        node[key] = value
        assert (
            post.clients[0].post(f"/v1/{verb}", content=json.dumps(body), headers=HEADERS).status_code < 500
        )

    send()
