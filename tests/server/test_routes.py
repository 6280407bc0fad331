"""What a client gets, also one that changes what it sends back."""

import pytest

from penchant import InvalidInput
from penchant.server import Tokens, openapi

FLIGHT = {"user": "ana", "tool": "book_flight"}
BUDGET = {"user": "ana", "tool": "pay", "rule": "total(amount, days=1) <= 100"}


def paying(post, amount, **more):
    return post.admit("pay", {"payee": "Bo", "amount": amount}, f"Pay Bo {amount}", **more)


def test_a_decision_passes_between_workers(post):
    asked = post("decide", user="bo", tool="book_flight", arguments={"to": "Rome"})
    assert asked["question"]["argument"] == "cabin"
    done = post("answer", decision=asked, value="business")
    assert done["ready"] and done["arguments"] == {"to": "Rome", "cabin": "business"}
    ids = [post("feedback", decision=done, arguments=done["arguments"]) for _ in range(2)]
    assert ids[0] == ids[1]
    assert post("belief", user="bo", tool="book_flight", argument="cabin")["best"] == "business"


def test_the_other_verbs_give_what_the_engine_gives(post):
    post("tell", **FLIGHT, argument="cabin", value="business", context={"purpose": "work"})
    post("require", **FLIGHT, rule="max_price <= 400")
    call = {"to": "Rome", "cabin": "economy", "max_price": 500}
    assert post("check", **FLIGHT, arguments=call)["repair"] == call | {"max_price": 400}
    assert len(post("timeline", **FLIGHT, argument="cabin")) >= 5
    assert post("profile", user="ana")["rules"]
    exported = post("export", token="admin", user="ana")
    assert exported == post.engine.export("ana")
    assert (
        post("forget", token="admin", user="ana") == post("import_log", token="admin", log=exported)["added"]
    )


def test_the_gate_prepares_fills_asks_and_learns(post):
    schema = dict(post.engine.tools["book_flight"].schema)
    [shown] = post("prepare", definitions=[{"name": "book_flight", "input_schema": schema}])
    assert "penchant_quotes" in shown["input_schema"]["properties"]
    filled = post.admit("book_flight", {"to": "Rome"}, "A flight to Rome")
    assert (filled["action"], filled["arguments"]["cabin"]) == ("run", "economy")
    asked = post.admit("book_flight", {"to": "Rome"}, "A flight to Rome", user="bo")
    post("learn", 422, ruling=asked)
    assert post("answer", ruling=asked, value="business please")["arguments"]["cabin"] == "business"
    said = post.admit("book_flight", {"to": "Oslo", "cabin": "business"}, "Business class to Oslo", user="cy")
    for _ in range(2):
        post("learn", ruling=said)
    assert post.engine.belief("cy", "book_flight", "cabin").support == pytest.approx({"business": 1})


def test_a_budget_is_reserved_and_only_a_call_that_did_not_run_gives_it_back(post):
    post("require", **BUDGET)
    first = paying(post, 80, id="a")
    assert [first["action"], paying(post, 70, id="b")["action"] != "run"] == ["run", True]
    post("release", ruling=first)
    second = paying(post, 70, id="c")
    post("learn", ruling=second)
    post("release", ruling=second)
    assert [second["action"], paying(post, 60, id="d")["action"] != "run"] == ["run", True]


def test_a_ruling_that_claims_a_smaller_amount_frees_nothing(post):
    post("require", **BUDGET)
    ruling = paying(post, 80, id="a")
    ruling["arguments"]["amount"] = 1
    assert "not the one that was admitted" in post("learn", 422, ruling=ruling)["message"]
    assert paying(post, 70, id="b")["action"] != "run"


def test_no_record_that_the_agent_can_retract_holds_up_a_budget(post):
    proposed = post.engine.export("ana")[0] | {"kind": "rule", "id": "r", "status": "proposed"}
    rule = {key: proposed[key] for key in ("format", "kind", "id", "user", "at", "status")}
    post.engine.import_log([rule | {"tool": "pay", "expression": BUDGET["rule"]}])
    post("accept", user="ana", id="r")
    post("learn", ruling=paying(post, 80, id="a"))
    post("observe", user="ana", tool="pay", arguments={"payee": "Bo", "amount": 10})
    for record in post.store.read("ana").records:
        body = {"user": "ana", "id": record.id}
        post.clients[0].post("/v1/retract", json=body, headers={"Authorization": "Bearer agent"})
    assert [paying(post, amount, id=str(amount))["action"] == "run" for amount in (15, 5)] == [False, True]


def test_a_changed_decision_or_ruling_is_held_to_the_rules(post):
    post("require", user="bo", tool="book_flight", rule="max_price <= 400")
    asked = post("decide", user="bo", tool="book_flight", arguments={"to": "Rome"})
    ruling = post.admit("book_flight", {"to": "Rome"}, "A flight to Rome", user="bo")
    for decision in (asked, ruling["ticket"]["decision"]):
        decision["arguments"]["max_price"] = decision["request"]["given"]["max_price"] = 900
    assert not post("answer", decision=asked, value="economy")["ready"]
    post(
        "learn",
        422,
        ruling=ruling | {"action": "run", "arguments": {"to": "Rome", "cabin": "economy", "max_price": 900}},
    )
    following = post("answer", ruling=ruling, value="economy")
    assert following["action"] != "run" or following["arguments"]["max_price"] <= 400


def test_only_the_admin_lifts_a_rule(post):
    rule, call = post("deny", **FLIGHT), post("observe", **FLIGHT, arguments={"cabin": "business"})
    post("retract", user="ana", id=call)
    lifted = post.engine.export("ana")[5] | {"status": "retracted"}
    for verb, body in {
        "retract": {"user": "ana", "id": rule},
        "forget": {"user": "ana"},
        "import_log": {"log": [lifted]},
    }.items():
        assert post(verb, 403, **body)["type"] == "Forbidden"
    assert post.admit("book_flight", {"to": "Rome"}, "To Rome")["action"] == "block"
    post("retract", token="admin", user="ana", id=rule)
    assert post.admit("book_flight", {"to": "Rome"}, "To Rome")["action"] == "run"


def test_every_route_but_health_needs_the_token(post):
    client = post.clients[0]
    assert client.get("/health").json() == {"status": "ok"}
    for path in client.get("/openapi.json").json()["paths"].keys() - {"/health"}:
        for headers in ({}, {"Authorization": "Bearer agen"}, {"Authorization": "Basic agent"}):
            assert client.post(path, json={}, headers=headers).status_code == 401
    assert openapi() == client.get("/openapi.json").json()


@pytest.mark.parametrize("tokens", [("",), ("two words",), ("same", "same")])
def test_it_does_not_start_without_usable_tokens(tokens):
    with pytest.raises(InvalidInput, match="TOKEN"):
        Tokens(*tokens)


def test_errors_are_typed_and_name_no_file(post):
    assert "book_flight" in post("decide", 422, user="ana", tool="book_fligt")["message"]
    assert "argumnts" in post("decide", 422, **FLIGHT, argumnts={})["message"]
    assert post("import_log", 422, token="admin", log="calls.jsonl")["type"] == "InvalidInput"
    post("admit", 422, user="", attempt={"tool": "pay", "arguments": {}})
    assert post("decid", 404)["type"] == "NotFound"
    assert post("complete", 424, **FLIGHT, messages="To Rome")["type"] == "LLMError"
    assert post("observe", 413, **FLIGHT, arguments={"to": "x" * 2_000_000})["type"] == "TooLarge"
    rule = post("require", **FLIGHT, rule="cabin == 'economy'")
    assert rule in post("require", 409, **FLIGHT, rule="cabin == 'business'")["rules"]
    post.store.reads = False
    assert "secret" not in post("decide", 503, **FLIGHT)["message"]
    assert post.admit("book_flight", {"to": "Rome"}, "To Rome")["action"] == "block"
    assert post.clients[0].get("/health").status_code == 503


def test_a_body_without_a_length_is_limited_too(post):
    parts = (b" " * 1_000_000 for _ in range(3))
    assert (
        post.clients[0]
        .post("/v1/decide", content=parts, headers={"Authorization": "Bearer agent"})
        .status_code
        == 413
    )


def test_a_ruling_holds_no_past_call_and_comes_back_whatever_its_size(post):
    post("observe", **FLIGHT, arguments={"to": "Tirana", "cabin": "economy"}, context={"with": "Zog"})
    picture = {"type": "image_url", "image_url": {"url": "x" * 1_999_700}}
    ruling = post.admit(
        "book_flight", {"to": "Rome", "cabin": "economy"}, [{"role": "user", "content": [picture]}]
    )
    assert "zog" not in str(ruling).lower()
    post("learn", ruling=ruling)
