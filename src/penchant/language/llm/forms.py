"""Asking a model for the open arguments of a call, and keeping only what the user's words account for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from penchant.errors import LLMError
from penchant.language.lexical.reader import LexicalReader
from penchant.language.llm.checks import (
    QuoteLocation,
    dialogue,
    elements,
    latest_turns,
    locate_quote,
    novel_words,
)
from penchant.language.mentions import LOOSE, PLAIN, SURE, Interpretation, Mention, Polarity
from penchant.language.reader import Form, Query
from penchant.language.topics import Topic
from penchant.llm_adapters import LLM, mended, parse_json, prompt, record, validated
from penchant.tools import Tool, Value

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
    values = _given(answer, topics)
    if small:
        values = _without_repeats(values, query, tool)
    filled = replace(query, call={**query.call, **values})
    heard, quotes = LexicalReader().read(filled), _quotes(answer, list(form.schemas))
    mentions, exhausted = list[Mention](), set() if small else {topic.slot for topic in topics}
    for topic in (topic for topic in topics if topic.argument.path in values):
        found = list(_accounted(topic, filled, heard, quotes.get(topic.argument.path, "")))
        mentions += found or _guesses(topic, values[topic.argument.path], form)
    return Interpretation(tuple(mentions), frozenset(exhausted))


def _given(answer: Mapping[str, Any], topics: Sequence[Topic]) -> dict[str, Any]:
    """The answer's values that are not empty, by path."""
    paths = (topic.argument.path for topic in topics)
    return {path: answer[path] for path in paths if answer.get(path) not in (None, "", [])}


def _guesses(topic: Topic, value: Any, form: Form) -> list[Mention]:
    """Loose mentions of labels that the model may have taken from the form's examples."""
    guesses = elements(topic, value) if form.examples and topic.domain.is_closed else []
    return [Mention(slot=topic.slot, value=guess, probability=LOOSE) for guess in guesses]


def _shown(query: Query, size: int) -> list[Mapping[str, str]]:
    """The last turns that fit ``size`` characters, or else the end of the last one."""
    shown = list(dialogue(query, range(query.start, len(query.turns)), size))
    places, _ = latest_turns(query, size, size)
    return shown[-len(places) :] if places else [{role: text[-size:] for role, text in shown[-1].items()}]


def _ask(llm: LLM, query: Query, tool: Tool, form: Form, small: bool) -> Mapping[str, Any]:
    schemas = {path: _nullable(schema, small) for path, schema in form.schemas.items()}
    shown = _shown(query, _SMALL_REQUEST if small else MAX_REQUEST)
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
    """Keep each text in one field only, a listed or a required one first.

    A small model copies one name into every open field.
    """

    def precedence(path: str) -> tuple[bool, bool]:
        return not tool.arguments[path].domain.is_closed, not tool.arguments[path].required

    kept: dict[str, Any] = {}
    for path in sorted(values, key=precedence):
        taken = [str(value).casefold() for value in (*query.call.values(), *kept.values())]
        if not isinstance(values[path], str) or values[path].casefold() not in taken:
            kept[path] = values[path]
    return kept


def _quotes(answer: Mapping[str, Any], paths: Sequence[str]) -> dict[str, str]:
    listed = mended(answer.get(_QUOTES), {"items": record(argument={"enum": paths})})
    items = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
    return {str(item.get("argument")): str(item.get("quote")) for item in items}


def _accounted(topic: Topic, query: Query, heard: Interpretation, quote: str) -> Iterator[Mention]:
    """A mention of each element of the model's value that is spelled, quoted for or dictated."""
    value = query.call[topic.argument.path]
    source = locate_quote(quote, query) if novel_words(quote, query, topic) else None
    found = elements(topic, value)
    if not found and (source or _dictated(topic, value, query)):
        # What is too long or too odd for the domain is still a value, and the checker judges it.
        found = [value]
    for element in found:
        spelled, dictated = _last_request(topic, element, heard), _dictated(topic, element, query)
        if spelled:
            yield replace(spelled, probability=PLAIN)
        elif source:
            yield Mention(slot=topic.slot, value=element, quote=quote, probability=SURE, **source._asdict())
        elif dictated:
            yield Mention(
                slot=topic.slot, value=element, quote=str(element), spelled=True, **dictated._asdict()
            )


def _last_request(topic: Topic, value: Value, heard: Interpretation) -> Mention | None:
    """The lexical reader's last mention that asks for a value.

    The model settles a word that might be meant in another sense, but not whose a number is.
    """
    for mention in reversed(heard.about(topic.slot)):
        is_request = mention.value == value and mention.quote and mention.polarity is Polarity.PREFER
        if is_request and (mention.probability >= SURE or not topic.is_numeric):
            return mention
    return None


def _dictated(topic: Topic, value: Any, query: Query) -> QuoteLocation | None:
    """Where the user dictated a text, such as a message's body, if they did."""
    is_text = topic.is_content and isinstance(value, str)
    source = locate_quote(value, query) if is_text else None
    return source if source and novel_words(value, query, topic) else None
