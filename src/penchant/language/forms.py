"""Asking a model for the open arguments of a call, and keeping only what the user's words account for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from penchant.errors import LLMError
from penchant.language.checks import dialogue, elements, latest_turns, novel_words, source_of
from penchant.language.lexical import LexicalReader
from penchant.language.mentions import LOOSE, PLAIN, SURE, Interpretation, Mention, Polarity
from penchant.language.reader import Form, Query
from penchant.language.topics import Topic
from penchant.llm_adapters import LLM
from penchant.llm_adapters.structured import parse_json, prompt, record, validated
from penchant.tools import Tool

MAX_REQUEST = 8000  # Of a longer conversation, only this many of the last characters are read.
_SMALL_REQUEST = 800
_QUOTES = "_quotes"

_INSTRUCTIONS = (
    "Fill in the arguments of the tool call from the user's request. Use null for any that it does not give."
)
_CAPABLE = f"""{_INSTRUCTIONS}
Never invent a value, and never put an allowed value in place of another one that the user asked for.
Under {_QUOTES}, give for each value the user's exact words from which it follows.
If there is a problem, your last answer was refused for that reason."""
_WITH_EXAMPLES = "\nThe examples show how this user chose before: a choice may follow from them instead."
_CAKE = {"tool": "order_cake", "fill": ["name", "bakery", "servings"]}
_EXAMPLES = [
    (
        _CAKE | {"dialogue": [{"user": "A cake for Maya, to feed 8"}]},
        {"name": "Maya", "bakery": None, "servings": 8},
    ),
    (
        _CAKE | {"dialogue": [{"user": "Get a cake from Tartine"}]},
        {"name": None, "bakery": "Tartine", "servings": None},
    ),
]


def read_form(llm: LLM, query: Query, tool: Tool, form: Form, *, small: bool) -> Interpretation:
    """A mention for each value that the words spell, or that follows from words which the model quotes.

    A ``small`` model is not asked for quotes, so only what is spelled counts. A guess from the form's
    examples is a loose mention with no quote.
    """
    answer = _ask(llm, query, tool, form, small)
    topics = [topic for topic in query.topics if topic.argument.path in form.schemas]
    values = {t.argument.path: v for t in topics if (v := answer.get(t.argument.path)) not in (None, "", [])}
    if small:
        values = _without_repeats(values, query, tool)
    filled = replace(query, call={**query.call, **values})
    heard, quotes = LexicalReader().read(filled), _quotes(answer)
    mentions, exhausted = list[Mention](), set() if small else {topic.slot for topic in topics}
    for topic in (topic for topic in topics if topic.argument.path in values):
        found = list(_accounted(topic, filled, heard, quotes.get(topic.argument.path)))
        if not found and form.examples and topic.domain.values is not None:
            guesses = elements(topic, values[topic.argument.path])
            found = [Mention(slot=topic.slot, value=guess, probability=LOOSE) for guess in guesses]
        mentions += found
    return Interpretation(tuple(mentions), frozenset(exhausted))


def _ask(llm: LLM, query: Query, tool: Tool, form: Form, small: bool) -> Mapping[str, Any]:
    schemas = {path: _nullable(schema, small) for path, schema in form.schemas.items()}
    size = _SMALL_REQUEST if small else MAX_REQUEST
    shown = list(dialogue(query, range(query.start, len(query.turns)), size))
    places, _ = latest_turns(query, size, size)
    shown = shown[-len(places) :] if places else [{role: text[-size:] for role, text in shown[-1].items()}]
    data: dict[str, Any] = {"tool": tool.name}
    if small:  # It is not told today's date, which it would copy into any field.
        instructions, schema = _INSTRUCTIONS, record(**schemas)
        data |= {"fill": list(schemas), "dialogue": shown}
    else:
        quote = record(argument={"type": "string", "enum": list(schemas)}, quote={"type": "string"})
        quotes = {"type": "array", "items": quote, "maxItems": len(schemas)}
        instructions, schema = _CAPABLE, record(**schemas, **{_QUOTES: quotes})
        data["today"] = f"{query.today:%A %Y-%m-%d}" if query.today else None
        data |= {"description": tool.description[:500], "given": query.call, "fill": form.schemas}
        data |= {"dialogue": shown}
    if form.examples:
        instructions, data = instructions + _WITH_EXAMPLES, {"examples": form.examples, **data}
    if form.problem:
        data["problem"] = form.problem
    reply = llm.ask(prompt(instructions, data, _EXAMPLES if small else ()), schema=schema, max_tokens=4096)
    answer: Mapping[str, Any] = validated(parse_json(reply.text), {"type": "object"})
    if answer and answer.keys().isdisjoint(schema["properties"]):
        raise LLMError(f"The model's reply has none of the arguments {', '.join(schemas)}.")
    return answer


def _nullable(schema: Mapping[str, Any], small: bool) -> dict[str, Any]:
    kept = {word: part for word, part in schema.items() if word not in ("default", "x-penchant")}
    if small and kept.get("type") == "string" and "enum" not in kept:
        kept.setdefault("maxLength", 200)  # A small model may never close the string.
    if small and kept.get("type") == "array":
        kept.setdefault("maxItems", 8)
    return {"anyOf": [kept, {"type": "null"}]}


def _without_repeats(values: Mapping[str, Any], query: Query, tool: Tool) -> dict[str, Any]:
    """A small model copies one name into every open field. It goes to a listed or a required one first."""

    def claim(path: str) -> tuple[bool, bool]:
        return tool.arguments[path].domain.values is None, not tool.arguments[path].required

    kept: dict[str, Any] = {}
    for path in sorted(values, key=claim):
        taken = [str(value).casefold() for value in (*query.call.values(), *kept.values())]
        if not isinstance(values[path], str) or values[path].casefold() not in taken:
            kept[path] = values[path]
    return kept


def _quotes(answer: Mapping[str, Any]) -> dict[str, str]:
    listed = answer.get(_QUOTES)
    items = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
    return {str(item.get("argument")): str(item.get("quote")) for item in items}


def _accounted(topic: Topic, query: Query, heard: Interpretation, quote: str | None) -> Iterator[Mention]:
    value = query.call[topic.argument.path]
    source = None if quote is None else source_of(quote, query)
    is_telling = source is not None and bool(novel_words(quote or "", query, topic))
    # What is too long or too odd for the domain is still a value, and the checker judges it.
    for element in elements(topic, value) or (
        [value] if is_telling or _is_copied(topic, value, query) else []
    ):
        said = [m for m in heard.about(topic.slot) if m.value == element and m.quote]
        # The model settles a word that might be meant in another sense, but not whose a number is.
        said = [
            m
            for m in said
            if m.polarity is Polarity.PREFER and (m.probability >= SURE or not topic.is_numeric)
        ]
        if said:
            yield replace(said[-1], probability=PLAIN)
        elif source is not None and is_telling:
            yield Mention(
                slot=topic.slot, value=element, quote=quote or "", probability=SURE, **source._asdict()
            )
        elif _is_copied(topic, element, query) and (copied := source_of(str(element), query)):
            yield Mention(
                slot=topic.slot, value=element, quote=str(element), spelled=True, **copied._asdict()
            )


def _is_copied(topic: Topic, value: Any, query: Query) -> bool:
    """Is it text that the user dictated, such as a message's body?"""
    is_text = topic.is_content and isinstance(value, str)
    return is_text and source_of(value, query) is not None and bool(novel_words(value, query, topic))
