"""Asking a model for the open arguments of a call, and keeping only what the request accounts for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from penchant.errors import LLMError
from penchant.evidence.entities import candidates, cued, is_content, is_date
from penchant.evidence.mentions import backed
from penchant.evidence.words import fold, keywords
from penchant.llm_adapters.protocol import LLM
from penchant.llm_adapters.structured import parse_json, prompt, record, validated
from penchant.tools import Argument, Tool

TRIES = 3
_QUOTES = "_quotes"

_INSTRUCTIONS = (
    "Fill in the arguments of the tool call from the user's request. Use null for any that it does not give."
)
_CAPABLE = f"""{_INSTRUCTIONS}
Never invent a value, and never put an allowed value in place of another one that the user asked for.
Under {_QUOTES}, give for each value the user's exact words from which it follows.
If there is a problem, your last answer was refused for that reason."""
_WITH_EXAMPLES = "\nThe examples show how this user chose before: a choice may follow from them instead."
_EXAMPLES = [
    (
        {
            "tool": "order_cake",
            "request": "A cake for Maya, to feed 8",
            "fill": ["name", "bakery", "servings"],
        },
        {"name": "Maya", "bakery": None, "servings": 8},
    )
]


@dataclass(frozen=True)
class Form:
    """A call to fill in. ``schemas`` are those of the open paths, and ``words`` the user's own."""

    tool: Tool
    given: Mapping[str, Any]
    schemas: Mapping[str, Mapping[str, Any]]
    words: str
    today: date
    dialogue: Sequence[Mapping[str, str]] = ()
    hints: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # Values that the words may paraphrase.
    examples: Sequence[str] = ()


class Filling(NamedTuple):
    """Values by what stands behind them: the user's words, their sense, past choices, or nothing."""

    stated: dict[str, Any]
    implied: dict[str, Any]
    guessed: dict[str, Any]
    invented: dict[str, Any]


def fill(llm: LLM, form: Form, objection: Callable[[Filling], str | None], *, small: bool) -> Filling:
    """Ask until there is no ``objection``, at most ``TRIES`` times, and return the last filling.

    A ``small`` model only picks among what is found in the words, and is not asked if there is nothing.
    """
    schemas = _multiple_choice(form) if small else {path: _nullable(s) for path, s in form.schemas.items()}
    filling = Filling({}, {}, {}, {})
    if not schemas:
        return filling
    data: dict[str, Any] = {"tool": form.tool.name}
    if small:
        instructions, schema = _INSTRUCTIONS, record(**schemas)
        data |= {"request": form.words[-600:], "fill": list(schemas)}
    else:
        quote = record(argument={"type": "string", "enum": list(schemas)}, quote={"type": "string"})
        quotes = {"type": "array", "items": quote, "maxItems": len(schemas)}
        instructions, schema = _CAPABLE, record(**schemas, **{_QUOTES: quotes})
        data |= {"description": form.tool.description[:500], "today": f"{form.today:%A %Y-%m-%d}"}
        data |= {"given": form.given, "fill": form.schemas, "dialogue": form.dialogue}
    if form.examples:
        instructions, data = instructions + _WITH_EXAMPLES, {"examples": form.examples, **data}
    for _ in range(TRIES):
        reply = llm.ask(
            prompt(instructions, data, _EXAMPLES if small else ()), schema=schema, max_tokens=4096
        )
        answer = validated(parse_json(reply.text), {"type": "object"})
        if answer and answer.keys().isdisjoint(schema["properties"]):
            raise LLMError(f"The model's reply has none of the arguments {', '.join(schemas)}.")
        filling = _accounted(form, answer, small)
        if (problem := objection(filling)) is None:
            break
        data["problem"] = {"answer": {path: answer.get(path) for path in schemas}, "reason": problem}
    return filling


def _nullable(schema: Mapping[str, Any]) -> dict[str, Any]:
    kept = {word: part for word, part in schema.items() if word not in ("default", "x-penchant")}
    return {"anyOf": [kept, {"type": "null"}]}


def _multiple_choice(form: Form) -> dict[str, Any]:
    arguments = {path: form.tool.arguments[path] for path in form.schemas}
    tied = {path: cued(argument, form.words) for path, argument in arguments.items()}
    taken = {fold(str(value)) for values in (*tied.values(), form.given.values()) for value in values}
    schemas: dict[str, Any] = {}
    for path, argument in arguments.items():
        schema, options = form.schemas[path], list(form.hints.get(path, ()))
        item = schema.get("items", schema) if argument.domain.many else schema
        if is_content(argument):
            schemas[path] = _nullable({"maxLength": 200, **schema})
            continue
        if argument.domain.values is None or argument.domain.type != "string":
            loose = candidates(argument, form.words, form.today)
            options += tied[path] or [value for value in loose if fold(str(value)) not in taken]
        elif form.examples:
            options += item.get("enum", ())
        # A number that the rules forbid stays on offer, so that it is reported and not replaced.
        if not (options := [v for v in dict.fromkeys(options) if not isinstance(v, str) or _fits(v, item)]):
            continue
        if argument.domain.many:
            schemas[path] = {"type": "array", "items": {"enum": options}, "maxItems": len(options)}
        else:
            certain = tied[path] or (
                argument.required and (is_date(argument) or argument.domain.format == "time")
            )
            schemas[path] = {
                "enum": options if certain and argument.domain.values is None else [*options, None]
            }
    return schemas


def _fits(value: Any, schema: Mapping[str, Any]) -> bool:
    try:
        validated(value, schema)
    except LLMError:
        return False
    return True


def _accounted(form: Form, answer: Mapping[str, Any], small: bool) -> Filling:
    listed = answer.get(_QUOTES)
    items = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
    quotes = {str(item.get("argument")): str(item.get("quote")) for item in items}
    filling = Filling({}, {}, {}, {})
    for path in sorted(form.schemas, key=lambda path: not form.tool.arguments[path].required):
        argument, value = form.tool.arguments[path], _tidy(form.tool.arguments[path], answer.get(path))
        if value in (None, "", []):
            continue
        if _is_stated(form, argument, value, {**form.given, **filling.stated}, small):
            filling.stated[path] = value
        elif (small and _is_found(form, argument, value) and value not in filling.implied.values()) or (
            not small and path in quotes and _is_telling(form, quotes[path], filling.stated)
        ):
            filling.implied[path] = value
        elif form.examples and argument.domain.values is not None:
            filling.guessed[path] = value
        else:
            filling.invented[path] = value
    return filling


def _tidy(argument: Argument, value: Any) -> Any:
    """In the schema's spelling if it has one. What does not fit is left for the checker to explain."""
    if argument.domain.many and isinstance(value, list):
        tidy = [
            element if (known := argument.domain.canonical(element)) is None else known for element in value
        ]
        return [element for place, element in enumerate(tidy) if element not in tidy[:place]]
    return value if argument.domain.many or (known := argument.domain.canonical(value)) is None else known


def _is_stated(form: Form, argument: Argument, value: Any, others: Mapping[str, Any], small: bool) -> bool:
    if not backed(argument, value, form.words):
        return False
    if argument.domain.values is not None and argument.domain.type != "integer":
        return True
    # Any word of the request is "backed" as an open string, and one mention cannot fill two arguments.
    repeated = value in others.values() and fold(form.words).count(fold(str(value))) < 2
    if repeated and (small or isinstance(value, str)) and value not in cued(argument, form.words):
        return False
    return not isinstance(value, str) or bool(_novel(form, value, {})) or not keywords(value)


def _is_found(form: Form, argument: Argument, value: Any) -> bool:
    if is_content(argument):
        novel = _novel(form, str(value), {})
        return 2 * len(novel & set(keywords(form.words))) >= len(novel) > 0
    found = [
        *form.hints.get(argument.path, ()),
        *(candidates(argument, form.words, form.today) if is_date(argument) else ()),
    ]
    return all(element in found for element in (value if isinstance(value, list) else [value]))


def _is_telling(form: Form, quote: str, stated: Mapping[str, Any]) -> bool:
    """Are these the user's words, and do they say more than which tool to call with the other values?"""
    return " ".join(fold(quote).split()).strip(".!? ") in " ".join(fold(form.words).split()) and bool(
        _novel(form, quote, {**form.given, **stated})
    )


def _novel(form: Form, text: str, values: Mapping[str, Any]) -> set[str]:
    spent = " ".join(
        [form.tool.name, form.tool.description[:60], "get find make like usual", *map(str, values.values())]
    )
    return set(keywords(text)) - set(keywords(spent))
