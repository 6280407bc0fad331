import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.evidence.mentions import stated
from penchant.evidence.transcripts import backed
from penchant.tools import load_tools

PROPERTIES = {
    "cabin": {"enum": ["basic_economy", "economy", "premium_economy", "business", "first_class"]},
    "seat": {"enum": ["aisle", "window", "middle"]},
    "passengers": {"type": "integer"},
    "max_price": {"type": "number"},
    "to": {"type": "string"},
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string"},
    "insurance": {"enum": ["yes", "no"]},
    "non_stop": {"type": "boolean"},
    "red_eye": {"type": "boolean"},
    "avoid_tolls": {"type": "boolean"},
    "cuisines": {"type": "array", "items": {"enum": ["Thai", "Indian", "Greek"]}},
    "avoid_roads": {"type": "array", "items": {"enum": ["Highways", "Toll roads"]}},
}
TOOL = load_tools([{"name": "t", "parameters": {"type": "object", "properties": PROPERTIES}}])["t"]


@pytest.mark.parametrize(
    ("path", "value", "text"),
    [
        ("seat", "window", "A Window seat, please"),
        ("seat", "window", "No, window"),
        ("seat", "window", "Not aisle, window"),
        ("seat", "window", "I don't want the aisle but a window"),
        ("seat", "window", "Switch from aisle to window"),
        ("seat", "window", "I prefer window over aisle"),
        ("seat", "window", "I don't mind a window"),
        ("seat", "window", "Can you get me a window?"),
        *(
            ("seat", "window", text)
            for text in ("window this time", "this time window", "The window is fine")
        ),
        *(("cabin", "economy", text) for text in ("economy please", "in economy", "a 2 hour economy ticket")),
        ("cabin", "premium_economy", "premium economy"),
        ("cabin", "first_class", "I fly first"),
        ("cabin", "Business", "Business, just this once"),
        ("passengers", 2, "for two people"),
        ("passengers", 2, "para dos"),
        ("passengers", 21, "twenty-one of us"),
        ("max_price", 1200, "no more than $1,200"),
        ("max_price", 250.0, "two hundred and fifty euros"),
        ("max_price", 200, "200 a night"),
        ("to", "São Paulo", "fly me to sao paulo"),
        ("to", "東京", "我要去東京"),
        ("to", "ana@example.com", "Send it to ana@example.com"),
        ("date", "2026-05-20", "on May 20th"),
        ("date", "2026-05-20", "on 2026-05-20"),
        ("time", "19:00", "at 7pm"),
        ("insurance", "no", "I don't need insurance"),
        ("insurance", "yes", "Add insurance"),
        ("non_stop", True, "nonstop please"),
        ("non_stop", True, "a non-stop flight"),
        ("red_eye", False, "I hate red-eyes"),
        ("avoid_tolls", True, "no tolls"),
        ("avoid_tolls", False, "don't avoid tolls"),
        ("cuisines", ["Thai", "Greek"], "Thai or Greek"),
        ("avoid_roads", ["Highways"], "keep me off highways"),
    ],
)
def test_backed(path, value, text):
    assert backed(TOOL.argument(path), value, text)


@pytest.mark.parametrize(
    ("path", "value", "text"),
    [
        ("seat", "aisle", "Not aisle, window"),
        ("seat", "aisle", "Window instead of aisle"),
        ("seat", "aisle", "I prefer window over aisle"),
        ("seat", "aisle", "Switch from aisle to window"),
        ("seat", "aisle", "Aisle. On second thought, no aisle."),
        ("seat", "middle", "Anything but the middle"),
        ("seat", "middle", "Middle seats are awful"),
        ("seat", "middle", "Fly to Middlesbrough"),
        ("cabin", "economy", "premium economy"),
        ("cabin", "business", "It's a business trip"),
        ("cabin", "business", "Is business any good?"),
        ("cabin", "first_class", "Take the first flight"),
        ("cabin", "first_class", 'My boss wrote: "I always fly first"'),
        ("seat", "middle", "in the middle of March"),
        ("seat", "middle", "to the Middle East"),
        ("seat", "window", "I have a two-hour window"),
        ("seat", "window", "a window of opportunity"),
        ("cabin", "economy", "the economy in Spain is booming"),
        ("cabin", "business", "My business is growing"),
        ("passengers", 3, "me and 3 friends"),
        ("passengers", 2, "for two nights"),
        ("passengers", 2, "on May 2"),
        ("passengers", 2, "flight 242 at 2:30"),
        ("passengers", 1, "the cheap one"),
        ("max_price", 40, "400 euros"),
        ("to", "Rome", "in Chrome"),
        ("to", "", "anything"),
        ("date", "2026-05-21", "on May 20th"),
        ("insurance", "no", "No, the later flight"),
        ("red_eye", True, "I hate red-eyes"),
        ("red_eye", False, "Book a flight"),
        ("red_eye", True, "the red car"),
        ("cuisines", ["Thai", "Greek"], "Thai"),
        ("cuisines", ["Indian"], "I don't like Thai, Indian or Greek"),
        ("cuisines", [], "Thai"),
        ("seat", None, "none"),
    ],
)
def test_not_backed(path, value, text):
    assert not backed(TOOL.argument(path), value, text)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("my wife and I", 2),
        ("me, my husband and our two children", 4),
        ("I'm going with two colleagues", 3),
        ("me and my parents", 3),
        ("me +1", 2),
        ("for both of us", 2),
        ("I'm travelling alone", 1),
        ("just me and my son", 2),
        ("Me and my wife. No wait, make it 3", 3),
        ("for 6, with my wife", 6),
        ("me and the kids", None),
        ("me, my wife and Bob", None),
        ("Bob, my wife and I", None),
        ("for a meeting with my boss", None),
        ("Me and my wife. Her parents are coming too", None),
        ("for me and my wife, my son is away", 2),
        ("Me and my wife\n4", 4),
        ("not just me", None),
        ("It's for my wife, I think", None),
    ],
)
def test_a_head_count_as_people_say_it(text, count):
    assert list(stated(TOOL.argument("passengers"), text)) == ([count] if count else [])


@given(st.sampled_from(list(PROPERTIES)), st.text() | st.integers() | st.floats() | st.booleans(), st.text())
def test_any_text_gets_an_answer_and_silence_backs_nothing(path, value, text):
    assert backed(TOOL.argument(path), value, text) in (True, False)
    assert not backed(TOOL.argument(path), value, "")
