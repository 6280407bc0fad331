"""The lexical reader's parts: numbers, spellings, bounds and the data files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine
from penchant.engine.dialogue.listening import topics_of
from penchant.evidence.transcripts import read_turns
from penchant.language import SURE, LexicalReader, Query
from penchant.language.lexical.polarity import bound_on
from penchant.language.text.lexicon import english, lexicons
from penchant.language.text.sentences import parse
from tests.llm_adapters.travel import TOOLS

ENGINE = Engine(TOOLS)
ONES = english().listed("sequences", "numbers")
TENS = ["", "", "twenty", *english().listed("sequences", "tens")[3:]]


def heard(words, tool="book_flight", **call):
    tool = ENGINE.tools[tool]
    query = Query(turns=read_turns(words), topics=topics_of(ENGINE.model, tool), tool=tool, call=call)
    mentions = LexicalReader().read(query).mentions
    return [(m.slot.argument, m.value, m.polarity) for m in mentions if m.probability >= SURE]


def in_words(number):
    for size, name, link in ((1000, "thousand", " "), (100, "hundred", " and ")):
        if number >= size:
            return f"{in_words(number // size)} {name}" + (
                link + in_words(number % size) if number % size else ""
            )
    if number <= 20:
        return ONES[number]
    return TENS[number // 10] + (f"-{ONES[number % 10]}" if number % 10 else "")


@given(st.integers(0, 999_999))
def test_a_number_is_one_word_however_it_is_spelled(number):
    for text in (in_words(number), str(number), f"{number:,}"):
        assert [word.number for word in parse(text)[0].words] == [number]


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([100, 1000]))
def test_two_numbers_stay_apart(first, second, power):
    large, other = first * power, second * power
    for text, expected in [
        (f"between {in_words(large)} and {in_words(other)}", [large, other]),
        (f"{in_words(large)} or {in_words(second)}", [large, second]),
        (f"{large} and {in_words(second)} nights", [large, second]),
        (f"{large} {in_words(second)} nights", [large, second]),
        (f"{first} hundred and {in_words(second)}", [first * 100 + second]),
    ]:
        assert [word.number for word in parse(text)[0].words if word.number] == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Premium economy", [("cabin", "premium_economy", "prefer")]),
        ("WINDOW SEATS", [("seat", "window", "prefer")]),
        ("No red-eyes", [("red_eye", False, "prefer")]),
        ("For two people", [("passengers", 2, "prefer")]),
        ("靠窗", [("seat", "window", "prefer")]),
        ("No quiero pasillo", [("seat", "aisle", "avoid")]),
        ("Never over 400 euros", [("max_price", 400, "at_most"), ("max_price", 400, "prefer")]),
        ("I'm going on business", []),
        ("I have a two hour window", []),
        ("Is business any good?", []),
        ("I can't wait to fly business", []),
        ("I'm busy", []),
    ],
)
def test_what_is_plain_without_the_agent(words, expected):
    assert heard(words) == expected


@pytest.mark.parametrize(
    ("words", "backed"),
    [("Two of us", True), ("For two nights", False), ("On May 2nd", False), ("Not for 2", False)],
)
def test_a_number_backs_only_what_it_may_count(words, backed):
    assert (("passengers", 2, "prefer") in heard(words, passengers=2)) == backed


@given(
    st.text(max_size=60)
    | st.lists(
        st.sampled_from(["no", "for", "2", ",", "at", "8:30", "°", "business", "?", "and", "May", "\n"])
    ).map(" ".join)
)
def test_any_text_is_read(words):
    assert all(
        argument in ENGINE.tools["book_flight"].arguments
        for argument, _, _ in heard(words, date="2026-05-02", to="2")
    )


@pytest.mark.parametrize("lexicon", lexicons().values(), ids=lexicons())
def test_a_language_uses_only_entries_that_english_explains(lexicon):
    known = {table: set(entries) for table, entries in english().tables.items()}
    known["words"].add("late_negation")
    for table, entries in lexicon.tables.items():
        assert table in ("labels", "capitalises_nouns") or set(entries) <= known[table]
    assert set(lexicon.tables.get("phrasing", known["phrasing"])) == known["phrasing"]


@pytest.mark.parametrize("ban", english().listed("words", "never"))
def test_every_ban_rejects_what_follows_it(ban):
    assert heard(f"{ban} book economy") == [("cabin", "economy", "never")]
    [said] = parse(f"{ban} pay over 650")
    assert bound_on(said, len(said.words) - 1).polarity == "at_most"
