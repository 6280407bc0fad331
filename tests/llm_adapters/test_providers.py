"""Every prompt and schema, through litellm, to a server that keeps each provider's rules."""

import json
import os
import re
import subprocess
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import penchant
from penchant import Engine, LiteLLM, LLMError, ScriptedLLM
from penchant.engine.edges import propose_edges
from penchant.experiments import asking, filling
from penchant.experiments.agent import peer
from penchant.experiments.mpt.prompting import Prompting
from penchant.experiments.mpt.release import MptQuery, PastSession
from penchant.experiments.requests.agent import write_call
from penchant.experiments.strategies import replies
from penchant.integrations import Attempt, Gate
from penchant.llm_adapters import lite, mended, parse_json, record
from penchant.llm_adapters.loading import load_litellm
from penchant.llm_adapters.schemas import portable
from tests.llm_adapters.providers import KEYS, Refusal, example, hosting
from tests.llm_adapters.travel import TOOLS, assistant, gist, item, user
from tests.reasons import histories

MODELS = {
    "openai": ("openai/gpt-4o", "/openai"),
    "openai reasoning": ("openai/gpt-5", "/openai"),
    "azure": ("azure/plain", "/azure"),
    "azure reasoning": ("azure/thinker", "/azure"),
    "anthropic": ("anthropic/claude-sonnet-4-5", "/anthropic"),
    "anthropic adaptive": ("anthropic/claude-opus-4-6", "/anthropic"),
    "gemini": ("gemini/gemini-3-flash-preview", "/gemini"),
    "bedrock": ("bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", "/bedrock"),
    "ollama": ("ollama_chat/llama3.1:70b", "/ollama"),
}
HELLO = [user("Hello")]
AWKWARD = {
    "name": "order_pizza",
    "parameters": {
        "type": "object",
        "properties": {
            "size": {"enum": ["small", "large"], "default": "large"},
            "toppings": {"type": "array", "items": {"enum": ["ham", "egg"]}, "uniqueItems": True},
            "table": {"oneOf": [{"type": "integer", "minimum": 1}, {"type": "string", "format": "uri"}]},
            "extra": {},
        },
        "required": ["size", "toppings", "table", "extra"],
    },
}
WIDE = {"name": "fill_form", "parameters": record(**{f"part_{n}": {"type": "string"} for n in range(20)})}


@pytest.fixture(autouse=True)
def credentials(monkeypatch):
    for name, value in (KEYS | {"PENCHANT_EMBEDDINGS": "off"}).items():
        monkeypatch.setenv(name, value)


def open_model(kind, providers, **options):
    name, path = MODELS[kind]
    key = KEYS["OPENAI_API_KEY"] if path == "/openai" else None  # The others find their own.
    return LiteLLM(name, api_base=providers.url + path, api_key=key, **options)


class Recorder(ScriptedLLM):
    """Keeps each kind of request, with the modules that it came from."""

    def __init__(self, name, asked, modules):
        super().__init__(lambda r: example(r.schema) if r.schema else "Hello", name=name)
        self.asked, self.modules = asked, modules

    def ask(self, messages, **options):
        self.modules.update(Path(frame.filename) for frame in traceback.extract_stack())
        self.asked.setdefault((messages[0]["content"], repr(options.get("schema"))), (messages, options))
        return super().ask(messages, **options)


def use_every_prompt(llm):
    engine = Engine([*TOOLS, AWKWARD, WIDE], llm=llm)
    engine.ingest("ana", [user("I always take the aisle."), user("Siempre me siento junto a la ventanilla.")])
    for session in range(6):
        engine.observe("bo", "book_flight", {"cabin": "economy"}, session=f"s{session}")
    wish = [user("To Rome, somewhere comfortable")]
    Gate(engine, user="bo", reader="llm").review(
        Attempt("book_flight", {"to": "Rome", "cabin": "first"}, wish)
    )
    for tool in ("book_flight", "order_pizza", "fill_form"):
        engine.complete("bo", tool, messages=wish)
    engine.word(engine.decide("bo", "book_hotel"))
    propose_edges([TOOLS[0]], llm, everything=True)

    past = Prompting(engine.tools, llm)
    past.prefine([PastSession(HELLO, [])], [MptQuery("book_flight", wish)])
    write_call(llm, Gate(engine, user="bo").prepare(AWKWARD), [*HELLO, assistant("Yes?"), *wish])
    replies.reply(llm, HELLO, 60)
    peer.extract(llm, wish)
    filling.run(llm=llm, requests=1)
    asking.attempt(llm, lambda: parse_json(""))

    reasoning = Engine(histories.TOOLS, llm=llm)
    histories.choose(reasoning, histories.SEA, 4)
    flights = [("economy", "rain again"), ("business", "a client waits")] * 6
    histories.fly(reasoning, [({"cabin": cabin}, {"request": text}) for cabin, text in flights])
    reasoning.reflect("ana")
    reasoning.factors("ana", learn=True)


@pytest.fixture(scope="module")
def prompts():
    asked, modules = {}, set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PENCHANT_EMBEDDINGS", "off")
        for name in ("capable", "small-3b"):
            use_every_prompt(Recorder(name, asked, modules))
    return SimpleNamespace(requests=list(asked.values()), modules=modules)


@pytest.mark.xdist_group("providers")
def test_the_recorded_prompts_come_from_every_module_that_asks_a_model(prompts):
    asks = re.compile(r"(?s)llm_adapters.*\b(llm\.ask|ask_json|choose|choose_each)\(")
    sources = {path for path in Path(penchant.__file__).parent.rglob("*.py") if asks.search(path.read_text())}
    assert len(sources) > 10
    assert sources - prompts.modules == set()


@pytest.mark.xdist_group("providers")
@pytest.mark.parametrize("kind", MODELS)
def test_every_prompt_gets_a_reply_that_fits_its_schema(kind, prompts):
    with hosting() as providers:
        llm = open_model(kind, providers, retries=0)
        for messages, options in prompts.requests:
            text = llm.ask(messages, **options).text
            if options.get("schema"):
                jsonschema.validate(parse_json(text), options["schema"])
    # Claude cannot enforce the two awkward tools, and a deployment's name does not show that it thinks.
    expected = (
        "union types|Empty schema|additionalProperties" if "claude" in llm.name else "Unsupported param"
    )
    assert [text for text in providers.refusals if not re.search(expected, text)] == []
    assert len(providers.refusals) <= (6 if "claude" in llm.name else 3 * (kind == "azure reasoning"))


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("strict", [False, True])
def test_prepared_definitions_are_accepted(kind, strict):
    seats = {"type": "string", "enum": ["aisle", "window"], "default": "aisle"}
    schema = record(to={"type": "string"}, seat=seats)
    tool = {"type": "function", "function": {"name": "book_flight", "parameters": schema, "strict": strict}}
    [shown] = Gate(Engine([tool]), user="ana").prepare([tool])
    assert shown != tool
    with hosting() as providers:
        assert open_model(kind, providers, tools=[shown], retries=0).ask(HELLO).text == "Hello"
    sent = next(request.body for request in reversed(providers.requests) if "show" not in request.path)
    assert all(name in json.dumps(sent) for name in shown["function"]["parameters"]["properties"])


@pytest.mark.parametrize("kind", MODELS)
def test_a_long_transcript_is_read_from_its_first_word(kind):
    said = "I always take the aisle."
    chat = [user(said), *(user(f"Item {n} of my packing list is a sock.") for n in range(310))]
    wide = [{**tool, "name": f"{tool['name']}{n or ''}"} for n in range(3) for tool in TOOLS]

    def model(prompt, schema):
        is_whole = "List the preferences" in prompt and len(prompt) > 4 * 4096
        return {"items": [item(said, "book_flight.seat", "aisle")] * is_whole}

    with hosting(model) as providers:
        records = Engine(wide, llm=open_model(kind, providers)).ingest("ana", chat)
    assert gist(records) == [("seat", "aisle", "prefer")]


def test_a_prompt_that_the_server_has_cut_is_an_error():
    with hosting() as providers, pytest.raises(LLMError, match=r"only 4,096 tokens.*ollama_chat"):
        LiteLLM("openai/llama3", api_base=f"{providers.url}/compatible").ask([user("word " * 5000)])


def test_a_model_that_turns_out_to_think_gets_more_room_once_and_keeps_it():
    with hosting() as providers:
        llm = open_model("azure reasoning", providers)
        for _ in range(2):
            assert llm.ask(HELLO, max_tokens=1024).text == "Hello"
    caps = [request.body.get("max_completion_tokens") for request in providers.requests]
    assert caps == [None, 26_024, 26_024]


def test_a_reply_cut_off_while_thinking_is_asked_for_again_with_more():
    with hosting() as providers:
        llm = open_model("openai reasoning", providers, reasoning_effort=None)
        assert llm.ask(HELLO, max_tokens=1024).text == "Hello"
    assert [request.body["max_completion_tokens"] for request in providers.requests] == [26_024, 51_024]
    assert llm.usage.calls == 2


def test_a_refused_schema_leaves_structured_output_on_for_the_others():
    with hosting() as providers:
        llm = open_model("anthropic", providers)
        for schema in (record(any={}), record(yes={"type": "boolean"}), record(any={})):
            jsonschema.validate(parse_json(llm.ask(HELLO, schema=schema).text), schema)
    enforced = [bool({"output_format", "output_config"} & set(r.body)) for r in providers.requests]
    assert enforced == [True, False, True, False]


def test_claude_may_miscase_a_label_and_pass_a_limit():
    said = "I always take the aisle."

    def careless(prompt, schema):
        if "items" in schema["properties"]:
            return {"items": [item(said, "Book_Flight.Seat", "Aisle", "Prefer", "User", "Standing")]}
        phrases = ["a very long phrase " * 20, "client", *(f"word{n}" for n in range(99))]
        return {"features": phrases, "factors": [{"name": "work " * 50, "features": phrases}]}

    def model(prompt, schema):
        return {name: part for name, part in careless(prompt, schema).items() if name in schema["properties"]}

    with hosting(model) as providers:
        llm = open_model("anthropic", providers)
        assert gist(Engine(TOOLS, llm=llm).ingest("ana", [user(said)])) == [("seat", "aisle", "prefer")]
        engine = Engine(histories.TOOLS, llm=llm)
        flights = [("economy", "off we go"), ("economy", "time to fly"), ("business", "a client waits")] * 10
        histories.fly(engine, [({"cabin": cabin}, {"request": text}) for cabin, text in flights])
        assert any("client" in factor.features for factor in engine.factors("ana", learn=True))


@given(st.lists(st.text("abAB", max_size=5), max_size=6), st.text("abAB", max_size=5))
def test_a_mended_reply_fits_its_limits_and_one_that_fits_is_unchanged(words, name):
    short = {"type": "string", "maxLength": 3}
    schema = record(words={"type": "array", "items": short, "maxItems": 2}, name=short)
    reply = {"words": words, "name": name}
    jsonschema.validate(mended(reply, schema), schema)
    assert (mended(reply, schema) == reply) == jsonschema.Draft202012Validator(schema).is_valid(reply)


def test_a_property_named_like_a_keyword_is_kept():
    schema = record(**{"not": {"enum": [1, 2], "default": 1}, "default": {"type": "string", "format": "uri"}})
    assert portable(schema)["properties"] == {
        "not": {"type": "integer", "enum": [1, 2]},
        "default": {"type": "string"},
    }


RETRY_INFO = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]


@pytest.mark.parametrize(
    ("kind", "fault", "seconds"),
    [
        ("gemini", Refusal("Quota exceeded", 429, details=RETRY_INFO), 37),
        ("anthropic", Refusal("Overloaded", 529), 0.25),
        ("anthropic", Refusal("Rate limited", 429, {"Retry-After": 60}), 60),
        ("openai", Refusal("Rate limited", 429, {"Retry-After": 60}), 60),
        ("azure", Refusal("Rate limited", 429, {"Retry-After": 60}), 60),
        ("bedrock", Refusal("Too many requests", 429), 0.25),
    ],
)
def test_it_waits_as_it_is_told_within_the_timeout(kind, fault, seconds, monkeypatch):
    waits = []
    monkeypatch.setattr(lite, "time", SimpleNamespace(monotonic=lambda: sum(waits), sleep=waits.append))
    with hosting() as providers:
        providers.faults = [fault]
        assert open_model(kind, providers).ask(HELLO).text == "Hello"
        assert waits == [seconds]
        if seconds > 30:
            providers.faults = [fault]
            with pytest.raises(LLMError, match=f"asks for {seconds} seconds"):
                open_model(kind, providers, timeout=30).ask(HELLO)


def test_a_compatible_provider_gets_its_own_key_or_else_none_of_openais(monkeypatch):
    with hosting() as providers:
        for key in (None, "groq-secret"):
            if key:
                monkeypatch.setenv("GROQ_API_KEY", key)
            LiteLLM("groq/llama", api_base=f"{providers.url}/compatible").ask(HELLO)
    assert [r.headers["authorization"] for r in providers.requests] == ["Bearer none", "Bearer groq-secret"]


def test_a_name_that_litellm_does_not_know_is_an_error():
    load_litellm()
    with pytest.raises(LLMError, match="Provider NOT provided"):
        LiteLLM("no-such-model").ask(HELLO)


def test_litellm_is_loaded_on_first_use_and_neither_fetches_nor_sets_anything(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1")
    program = """if True:
        import json, os, sys
        reached = []

        def watch(event, arguments):
            if event in ("socket.connect", "socket.getaddrinfo"):
                address = arguments[1] if event == "socket.connect" else arguments
                if address[1] != int(sys.argv[1].rpartition(":")[2]):
                    reached.append(address[:2])
                    raise OSError("Only the test's own server may be reached.")

        sys.addaudithook(watch)
        from penchant import LiteLLM
        models = [
            LiteLLM(name, api_base=sys.argv[1] + path, api_key="openai-secret" if path == "/openai" else None)
            for name, path in json.loads(sys.argv[2])
        ]
        assert "litellm" not in sys.modules
        before = dict(os.environ)
        for llm in models:
            llm.ask([{"role": "user", "content": "Hi"}], schema={"type": "object", "properties": {}})
        assert not reached, reached
        assert dict(os.environ) == before, set(os.environ) ^ set(before)
    """
    clean = {
        name: value for name, value in os.environ.items() if not name.startswith(("LITELLM", "TIKTOKEN"))
    }
    with hosting() as providers:
        command = [sys.executable, "-c", program, providers.url, json.dumps([*MODELS.values()])]
        subprocess.run(command, cwd=tmp_path, env=clean, check=True)
