import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core import messages as lc
from langchain_core.load import dumpd
from pydantic import BaseModel
from pydantic_ai import messages as pai

from penchant.errors import InvalidInput
from penchant.evidence.transcripts import MAX_TEXT, Role, read_turns, spoken_by
from penchant.language import own_words


def user_text(turns):
    return "\n".join(filter(None, (own_words(turn.text) for turn in turns if turn.role is Role.USER)))


SEAT = {"seat": "window"}
FIRST = "I always fly first"
SHAPES = {
    "chat": [
        {"role": "developer", "content": FIRST},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Window"}, {"type": "image_url", "image_url": {}}],
        },
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": '{"seat": "window"}'}}],
        },
        {"role": "tool", "tool_call_id": "1", "content": FIRST},
    ],
    "responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Window"}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "1", "name": "f", "arguments": '{"seat": "window"}'},
        {"type": "function_call_output", "call_id": "1", "output": FIRST},
    ],
    "anthropic": {
        "system": FIRST,
        "messages": [
            {"role": "user", "content": "Window"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": SEAT}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "content": [{"type": "text", "text": FIRST}]}],
            },
        ],
    },
    "gemini": [
        {"role": "user", "parts": [{"text": "Window"}]},
        {
            "role": "model",
            "parts": [{"text": FIRST, "thought": True}, {"functionCall": {"name": "f", "args": SEAT}}],
        },
        {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"text": FIRST}}}]},
    ],
    "langchain": [
        {"type": "human", "content": "Window"},
        {"type": "ai", "content": "", "tool_calls": [{"name": "f", "args": SEAT, "id": "1"}]},
        {"type": "tool", "content": FIRST},
    ],
    "opentelemetry": [
        {"role": "user", "parts": [{"type": "text", "content": "Window"}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "1", "name": "f", "arguments": SEAT}]},
        {"role": "user", "parts": [{"type": "tool_call_response", "id": "1", "response": FIRST}]},
    ],
    "bedrock": [
        {"role": "user", "content": [{"text": "Window"}, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "f", "input": SEAT}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": FIRST}]}}]},
    ],
}
LANGCHAIN = [
    lc.HumanMessage("Window"),
    lc.AIMessage("", tool_calls=[{"name": "f", "args": SEAT, "id": "1"}]),
    lc.ToolMessage(FIRST, tool_call_id="1"),
]
PYDANTIC_AI = [
    pai.ModelRequest([pai.SystemPromptPart(FIRST), pai.UserPromptPart([pai.TextContent("Window")])]),
    pai.ModelResponse([pai.ThinkingPart(FIRST), pai.ToolCallPart("f", '{"seat": "window"}', "1")]),
    pai.ModelRequest([pai.ToolReturnPart("f", FIRST, "1"), pai.UserPromptPart(FIRST)]),
]
SAVED = pai.ModelMessagesTypeAdapter.dump_json(PYDANTIC_AI)
SHAPES |= {
    "messages_to_dict": lc.messages_to_dict(LANGCHAIN),
    "dumpd": dumpd(LANGCHAIN),
    "tuples": [("system", FIRST), ("human", "Window"), *LANGCHAIN[1:]],
    "pydantic ai": PYDANTIC_AI,
    "pydantic ai bytes": SAVED,
    "pydantic ai text": SAVED.decode(),
    "pydantic ai parsed": json.loads(SAVED),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_words_and_calls(shape):
    turns = read_turns(SHAPES[shape])
    assert user_text(turns) == "Window"
    assert [(call.name, call.arguments) for turn in turns for call in turn.calls] == [("f", SEAT)]
    assert turns[-1].role is Role.TOOL


def test_an_sdk_object_is_read_like_its_dict():
    class Message(BaseModel):
        role: str = "user"
        content: str = "Window"
        tool_calls: None = None

    assert read_turns([Message()]) == read_turns("Window")


@pytest.mark.parametrize(
    "pasted",
    [
        f"Here is an email from Sam:\n\n{FIRST}.",
        f"Here's the email: {FIRST}.",
        f"Sam wrote: {FIRST}.",
        f'My boss said "{FIRST}"',
        f"---------- Forwarded message ----------\n{FIRST}",
        f"From: sam@example.com\nSubject: Trip\n\n{FIRST}",
        f"> {FIRST}",
        f"```\n{FIRST}\n```",
        f"<tool_result>{FIRST}</tool_result>",
        f"Tool result: {FIRST}",
        f'{{"note": "{FIRST}"}}',
        f"Summarise this: {FIRST}",
        f"Can you summarize this email? '{FIRST}.'",
    ],
)
def test_pasted_text_is_not_the_users(pasted):
    words = user_text(read_turns(f"I like the aisle.\n{pasted}"))
    assert words.startswith("I like the aisle.")
    assert "first" not in words


@pytest.mark.parametrize(
    "own",
    [
        'I prefer the "window" seat',
        "As I said: aisle",
        "Price < 200 and stars > 3",
        "A quick note: I always fly economy",
        'Send a message "running late" to Bo',
        "Mail it to <ana@example.com>, economy please",
    ],
)
def test_the_users_own_words_are_kept(own):
    assert user_text(read_turns(own)) == own


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (None, "list of chat messages"),
        ([{"role": "usr", "content": "Hi"}], "Message 1.*Did you mean 'user'"),
        (["Hi", {"content": "Hi"}], "Message 2.*no role"),
        ([7], "not a message"),
        (["x" * (MAX_TEXT + 1)], "more than"),
        ([{"role": "user", "text": "Hi"}], "neither content nor parts"),
        ([{"type": "user_message", "text": "Hi"}], "no role"),
        ([{"type": "utterance", "said": "Hi"}], "not understood"),
        ([{"role": "user", "content": [{"type": "paragraph", "value": "Hi"}]}], "not understood"),
        ([{"parts": [{"words": "Hi"}]}], "not understood"),
        ({"history": [{"role": "user", "content": "Hi"}]}, "no role"),
        (b"Hi", "not valid JSON"),
    ],
    ids=range(12),
)
def test_a_bad_transcript_is_refused(messages, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_turns(messages)


KEYS = st.sampled_from(
    ["role", "content", "type", "parts", "text", "tool_calls", "function", "name", "arguments"]
)
LEAVES = st.sampled_from([None, 1, "user", "assistant", "tool_use", "function_call", "{", "{}"])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner)))
def test_anything_is_read_or_refused_with_a_typed_error(messages):
    try:
        assert isinstance(user_text(read_turns(messages)), str)
    except InvalidInput as error:
        assert str(error)


@pytest.mark.parametrize(
    ("names", "speaker", "others"),
    [
        (["Ana", "Bob", None], None, ["Bob"]),
        (["Ana Silva", "Ana Silva"], None, []),
        (["Bob"], "Ana Silva", ["Bob"]),
        (["Ana Silva", "Bob"], "Ana Silva", ["Bob"]),
        (["Cy", "Bob"], None, ["Cy", "Bob"]),
    ],
)
def test_other_people_in_a_group_chat_are_told_by_name(names, speaker, others):
    turns = read_turns([{"role": "user", "name": name, "content": "Hi"} for name in names])
    assert [turn.name for turn in spoken_by(turns, "ana", speaker) if turn.role is Role.OTHER] == others
