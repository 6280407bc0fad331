"""Validating values against a tool's JSON Schema, with the jsonschema library."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from itertools import islice
from typing import Any

from penchant.constraints.operators import exact
from penchant.constraints.verdict import SCHEMA, Outcome, Undecided, Violation
from penchant.errors import brief, unknown
from penchant.tools import translated

PATTERN_SECONDS = 0.25
MAX_ERRORS = 100

Test = Callable[[Any], bool]

# Keywords that say nothing about which values are valid.
_ANNOTATIONS = {
    *("$comment", "$defs", "default", "definitions", "deprecated", "description", "example", "examples"),
    *("format", "nullable", "readOnly", "title", "writeOnly"),
}

_TYPES: dict[str, Test] = {
    "string": lambda value: isinstance(value, str),
    "integer": lambda value: type(value) is int or (type(value) is float and value.is_integer()),
    "number": lambda value: type(value) is int or type(value) is float,
    "boolean": lambda value: type(value) is bool,
    "array": lambda value: isinstance(value, list),
    "object": lambda value: isinstance(value, dict),
    "null": lambda value: value is None,
}


class Validator:
    """Validates against a schema or any part of it. References resolve inside the schema or not at all."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self.schema = _prepared(schema)

    def test(self, schema: Any) -> Test:
        """A function that tells whether a value is valid under a part of the schema.

        ``decide`` calls these many times, so the commonest keywords are compiled to closures. A schema
        with any other keyword goes to the library.
        """
        if isinstance(schema, bool):
            return lambda value: schema
        tests = [self._keyword(word, schema) for word in schema if word not in _ANNOTATIONS]
        known = [test for test in tests if test is not None]
        if len(known) < len(tests):
            return lambda value: not self.errors(value, schema, limit=1)
        return known[0] if len(known) == 1 else lambda value: all(test(value) for test in known)

    def errors(self, value: Any, schema: Any, limit: int = MAX_ERRORS) -> list[Any]:
        """The library's errors. Raises ``Undecided`` if it cannot tell."""
        from referencing.exceptions import Unresolvable

        errors = (
            self._library.iter_errors(value)
            if schema is self.schema
            else self._library.descend(value, schema)
        )
        try:
            return list(islice(errors, limit))
        except Unresolvable as error:
            raise Undecided(
                f"it refers to {brief(error.ref)}, which is outside it and never fetched"
            ) from None
        except RecursionError:
            raise Undecided("it refers to itself without end") from None
        except re.error as error:
            raise Undecided(f"it holds a pattern that cannot be read: {error}") from None

    def violations(self, value: Any, schema: Any, keys: tuple[str, ...] = ()) -> list[Violation]:
        """Every way in which the value at ``keys`` breaks a part of the schema."""
        try:
            errors = self.errors(value, schema)
        except Undecided as reason:
            message, paths = f"The schema could not be checked: {reason}.", (".".join(keys),) if keys else ()
            return [Violation(SCHEMA, message, None, paths, Outcome.UNKNOWN)]
        return list(dict.fromkeys(found for error in errors for found in _explain(error, keys)))

    @cached_property
    def _library(self) -> Any:
        from referencing import Registry

        return _dialect()(self.schema, registry=Registry())

    def _keyword(self, word: str, schema: Mapping[str, Any]) -> Test | None:
        """The test for one keyword of a schema, or ``None`` if only the library knows it."""
        setting = schema[word]
        match word:
            case "type" if isinstance(setting, str):
                return _TYPES.get(setting)
            case "type" | "anyOf" | "allOf":
                parts = [self.test({"type": part} if word == "type" else part) for part in setting]
                join = all if word == "allOf" else any
                return lambda value: join(part(value) for part in parts)
            case "items" if "prefixItems" not in schema:
                item = self.test(setting)
                return lambda value: not isinstance(value, list) or all(map(item, value))
            case "required" | "properties" | "additionalProperties":
                return self._object_keyword(word, schema)
        return _scalar_keyword(word, setting)

    def _object_keyword(self, word: str, schema: Mapping[str, Any]) -> Test | None:
        setting = schema[word]
        match word:
            case "required":
                return lambda value: not isinstance(value, dict) or all(name in value for name in setting)
            case "properties":
                fields = {name: self.test(part) for name, part in setting.items()}
                return lambda value: (
                    not isinstance(value, dict) or all(fields[k](v) for k, v in value.items() if k in fields)
                )
            case "additionalProperties" if "patternProperties" not in schema:
                listed, other = schema.get("properties", {}), self.test(setting)
                return lambda value: (
                    not isinstance(value, dict) or all(other(v) for k, v in value.items() if k not in listed)
                )
        return None


def _scalar_keyword(word: str, setting: Any) -> Test | None:
    number = _TYPES["number"]
    match word:
        case "enum" if not any(isinstance(option, list | dict) for option in setting):
            options = {(type(option) is bool, option) for option in setting}  # 1 is not true.
            return lambda value: (
                not isinstance(value, list | dict) and (type(value) is bool, value) in options
            )
        case "minimum":
            return lambda value: not number(value) or value >= setting
        case "maximum":
            return lambda value: not number(value) or value <= setting
    return None


def _explain(error: Any, keys: tuple[str, ...]) -> Iterator[Violation]:
    """One of the library's errors in plain words, naming the argument."""
    steps = [*keys, *error.absolute_path]
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")
    path, prefix = where.partition("[")[0], where and where + "."
    if error.validator in ("required", "dependentRequired", "additionalProperties"):
        explain = _unknown_fields if error.validator == "additionalProperties" else _missing_fields
        for name, message in explain(error, prefix):
            yield Violation(SCHEMA, message, None, (path if "[" in where else prefix + name,))
    else:
        yield _wrong_value(error, where, path)


def _missing_fields(error: Any, prefix: str) -> Iterator[tuple[str, str]]:
    """Each field that an object lacks, with its message."""
    setting, value = error.validator_value, error.instance
    if error.validator == "required":
        yield from ((name, f"{prefix}{name} is required.") for name in setting if name not in value)
        return
    for cause, names in setting.items():
        for name in names:
            if cause in value and name not in value:
                yield name, f"{prefix}{name} is required when {prefix}{cause} is given."


def _unknown_fields(error: Any, prefix: str) -> Iterator[tuple[str, str]]:
    """Each field that an object may not have, with its message."""
    known = [prefix + listed for listed in error.schema.get("properties", ())]
    for name in _unlisted(error.instance, error.schema)[:MAX_ERRORS]:
        yield name, str(unknown("argument", prefix + name, known))


def _wrong_value(error: Any, where: str, path: str) -> Violation:
    value = error.instance
    if error.validator == "enum":
        options = [option for option in error.validator_value if option is not None]
        return Violation(
            SCHEMA, str(unknown(f"value for {where or 'the call'}:", value, options)), None, (path,)
        )
    problem = error.message.replace(repr(value), brief(value))[:300]
    return Violation(SCHEMA, f"{where or 'The call'}: {problem}.", None, (path,) if path else ())


@cache
def _dialect() -> Any:
    """JSON Schema 2020-12, with exact decimals and a time limit on patterns."""
    from jsonschema import Draft202012Validator, ValidationError, validators

    def multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Iterator[Any]:
        if _TYPES["number"](value) and exact(value) % exact(step):
            yield ValidationError(f"{value!r} is not a multiple of {step!r}")

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[Any]:
        if isinstance(value, str) and not _matches(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def pattern_properties(validator: Any, parts: Any, value: Any, schema: Any) -> Iterator[Any]:
        for wanted, part in parts.items() if isinstance(value, dict) else ():
            for name in (name for name in value if _matches(wanted, name)):
                yield from validator.descend(value[name], part, path=name, schema_path=wanted)

    def additional_properties(validator: Any, part: Any, value: Any, schema: Any) -> Iterator[Any]:
        names = _unlisted(value, schema) if isinstance(value, dict) else []
        if names and part is False:
            yield ValidationError(f"{brief(names)} are not allowed")
        else:
            for name in names:
                yield from validator.descend(value[name], part, path=name)

    def unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[Any]:
        # The library compares every pair of objects.
        if wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
            yield ValidationError(f"{value!r} has non-unique elements")

    keywords = {
        "uniqueItems": unique_items,
        "multipleOf": multiple_of,
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
    }
    extend: Callable[..., Any] = validators.extend
    return extend(Draft202012Validator, keywords)


def _hashable(value: Any) -> Any:
    """A key that is the same for values which JSON Schema calls equal: 1 is 1.0, and is not true."""
    if isinstance(value, Mapping):
        return "object", frozenset((name, _hashable(part)) for name, part in value.items())
    if isinstance(value, list):
        return "array", tuple(map(_hashable, value))
    return type(value) is bool, value


def _unlisted(value: Mapping[str, Any], schema: Mapping[str, Any]) -> list[str]:
    listed, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    return [name for name in value if name not in listed and not any(_matches(p, name) for p in patterns)]


def _matches(pattern: str, text: str) -> bool:
    import regex  # Unlike ``re``, it can give up on a pattern that backtracks for ever.

    try:
        return regex.search(translated(pattern), text, timeout=PATTERN_SECONDS) is not None
    except (TimeoutError, MemoryError):
        raise Undecided(f"the pattern {brief(pattern)} took too long") from None
    except regex.error as error:
        raise re.error(str(error)) from None


def _prepared(node: Any) -> Any:
    """A schema without ``$schema``, which would switch the library back to its stock validator."""
    if isinstance(node, list):
        return [_prepared(part) for part in node]
    if not isinstance(node, Mapping):
        return node
    schema = {
        word: part if word in ("const", "enum") else _prepared(part)
        for word, part in node.items()
        if not (word == "$schema" and isinstance(part, str))
    }
    return _with_null_option(schema)


def _with_null_option(schema: dict[str, Any]) -> dict[str, Any]:
    """Add null to a nullable enum. OpenAI's strict mode adds it to the ``type`` alone."""
    types, values = schema.get("type"), schema.get("enum")
    if isinstance(types, list) and "null" in types and isinstance(values, list) and None not in values:
        schema["enum"] = [*values, None]
    return schema
