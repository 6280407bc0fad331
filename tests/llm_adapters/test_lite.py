"""Faults, through litellm, against a server on loopback."""

import asyncio
import json
import logging
import traceback

import pytest

from penchant.engine.engine import Engine
from penchant.errors import InvalidInput, LLMError
from penchant.llm_adapters import LiteLLM, ScriptedLLM, Usage, open_llm
from tests.llm_adapters.server import HANG, completion, failure, serving
from tests.llm_adapters.travel import TOOLS, called, gist, item, user

HELLO = [user("Hello")]
KEY = "secret-0123456789"
SAID = "I always take the `aisle` ```seat```."
ITEMS = json.dumps({"items": [item(SAID, "book_flight.seat", "aisle")]})


@pytest.fixture(autouse=True)
def no_embeddings(monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")


@pytest.mark.parametrize("model", ["openai/capable", "openai/tiny-360m"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(ITEMS, "length"), "cut off"),
        (completion(ITEMS[:-9]), "not JSON"),
        (completion(None, refusal="I cannot help with that."), "refused"),
        (completion("", "content_filter"), "refused"),
        (completion(""), "empty"),
        (completion(None), "empty"),
        (completion("The user likes the aisle."), "not JSON"),
        (completion(f"<think>{ITEMS}"), "not JSON"),
        (completion('{"preferences": []}'), "schema|none of the arguments"),
        (completion("[]"), "schema"),
        ((200, {**completion("")[1], "choices": []}), "no reply|failed"),
        ((200, "<html>Sign in</html>"), "failed"),
        (failure(401, "Bad key"), "Bad key"),
        (failure(500, "Out of memory"), "Out of memory"),
    ],
)
def test_a_fault_is_an_error_and_stores_nothing(model, reply, cause):
    with serving(reply) as (base, _):
        engine = Engine(TOOLS, llm=LiteLLM(model, api_base=base, retries=0))
        with pytest.raises(LLMError, match=cause):
            engine.ingest("ana", [user(SAID), called("book_flight", {"seat": "aisle"})])
        with pytest.raises(LLMError, match=cause):
            engine.complete("ana", "book_flight", messages=[user("Fly me to Rome")])
    assert engine.export("ana") == []


@pytest.mark.parametrize(
    "wrapping",
    [
        "{}",
        "```json\n{}\n```",
        "```{}```",
        '<think>Maybe {{"items": []}}</think>\n{}',
        "<think>\n</think>```\n{}\n```",
        "Here it is:\n{}\nDone.",
    ],
)
def test_a_wrapped_reply_with_backticks_in_a_value_is_parsed(wrapping):
    with serving(completion(wrapping.format(ITEMS))) as (base, _):
        records = Engine(TOOLS, llm=LiteLLM("openai/capable", api_base=base)).ingest("ana", [user(SAID)])
    assert gist(records) == [("seat", "aisle", "prefer")]
    assert records[0].quote == SAID


def test_a_busy_server_is_tried_again_but_not_for_ever():
    with serving(failure(429, "Slow down"), completion("Hi")) as (base, requests):
        assert LiteLLM("openai/m", api_base=base).ask(HELLO).text == "Hi"
    assert len(requests) == 2
    with serving(failure(503, "Down")) as (base, requests), pytest.raises(LLMError, match="Down"):
        LiteLLM("openai/m", api_base=base, retries=1).ask(HELLO)
    assert len(requests) == 2


def test_a_server_that_has_stopped_is_an_error():
    with serving(completion("Hi")) as (base, _):
        llm = LiteLLM("openai/m", api_base=base, retries=0)
    with pytest.raises(LLMError, match="Connection"):
        llm.ask(HELLO)


def test_a_silent_server_times_out_once():
    with serving(HANG) as (base, requests), pytest.raises(LLMError, match="timeout"):
        LiteLLM("openai/m", api_base=base, timeout=0.5).ask(HELLO)
    assert len(requests) == 1


def test_what_a_provider_refuses_is_left_out_from_then_on():
    script = (
        failure(400, "logprobs are not supported"),
        failure(400, "Unknown response_format"),
        completion("{}"),
    )
    with serving(*script) as (base, requests):
        llm = LiteLLM("openai/m", api_base=base, retries=0)
        for _ in range(2):
            assert llm.ask(HELLO, schema={"title": "Wanted"}, logprobs=True).text == "{}"
    assert [("logprobs" in r, "response_format" in r) for r in requests] == [(1, 1), (0, 1), (0, 0), (0, 0)]
    assert "Wanted" in requests[-1]["messages"][0]["content"]


def test_the_openai_key_never_goes_to_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serving(completion("Hi")) as (base, requests):
        LiteLLM("openai/m", api_base=base).ask(HELLO)
    assert KEY not in json.dumps(requests)


def test_a_key_that_the_server_echoes_reaches_no_error_or_log(caplog, capfd):
    caplog.set_level(logging.INFO)
    with serving(failure(401, f"Incorrect key {KEY}")) as (base, requests), pytest.raises(LLMError) as caught:
        (llm := LiteLLM("openai/m", api_base=base, api_key=KEY)).ask(HELLO)
    assert requests[0]["authorization"] == f"Bearer {KEY}"
    assert caught.value.__context__ is None
    assert KEY not in "".join(
        [*traceback.format_exception(caught.value), repr(llm), caplog.text, *capfd.readouterr()]
    )


def test_usage_adds_up_and_a_cached_reply_costs_nothing(tmp_path):
    logprobs = {
        "content": [{"token": "Hi", "logprob": -0.1, "top_logprobs": [{"token": "Yo", "logprob": -3}]}]
    }
    with serving(completion("Hi", logprobs=logprobs)) as (base, requests):
        llm = LiteLLM("openai/gpt-4o", api_base=base, api_key=KEY, cache=tmp_path)
        first = llm.ask(HELLO, logprobs=True)
        assert asyncio.run(llm.aask(HELLO, logprobs=True)) == first
        assert len(requests) == 1
        (file,) = tmp_path.iterdir()
        assert KEY not in file.read_text()
        file.write_text('{"format": 1, "te')
        assert asyncio.run(llm.aask(HELLO, logprobs=True)) == first
    assert first.logprobs == (("Hi", -0.1, {"Yo": -3}),)
    assert first.usage.dollars > 0
    assert llm.usage == Usage(2, 200, 20, 2 * first.usage.dollars)


def test_the_environment_supplies_the_defaults(monkeypatch):
    assert open_llm(None) is None
    assert open_llm(scripted := ScriptedLLM()) is scripted
    with pytest.raises(InvalidInput, match="adapter"):
        open_llm(42)
    with serving(completion("Hi")) as (base, requests):
        for name, value in {"": "openai/m", "_API_BASE": base, "_API_KEY": KEY}.items():
            monkeypatch.setenv(f"PENCHANT_LLM{name}", value)
        Engine(TOOLS).llm.ask(HELLO)
    assert (requests[0]["model"], requests[0]["authorization"]) == ("m", f"Bearer {KEY}")
