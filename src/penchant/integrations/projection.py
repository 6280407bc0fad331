"""Python values as a rule reads them: under the schema's names, and past any serialiser.

A model's own dump will not do. It may rename, leave out or rewrite the very field that a rule is about.
"""

import dataclasses
import math
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, get_type_hints

from pydantic import AliasChoices, AliasPath, BaseModel, RootModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from penchant import validate
from penchant.constraints import UNREADABLE, Fields, plain
from penchant.tools import simplify

Schema = Mapping[str, Any]


class _Secret(str):
    """A secret's text, which a rule may read but no call or log may hold."""


def projected(value: Any, view: Schema, root: Schema, depth: int = 0) -> Any:
    """A value in JSON's types, with ``UNREADABLE`` for any part that has no such form."""
    if depth > validate.MAX_DEPTH or isinstance(value, Iterator):
        return UNREADABLE
    if isinstance(value, Enum | RootModel):
        return projected(value.value if isinstance(value, Enum) else value.root, view, root, depth + 1)
    if isinstance(value, list | tuple | set | frozenset | deque):
        elements = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [projected(element, view.get("items") or {}, root, depth + 1) for element in elements]
    fields = fields_of(value, view)
    if fields is None:
        return _scalar(value)
    properties, other = view.get("properties", {}), view.get("additionalProperties")
    for name, item in fields.items():
        fields[name] = projected(item, simplify(properties.get(name, other), root), root, depth + 1)
    return fields


def as_json(value: Any, unreadable: Any) -> Any:
    """A projected value that can be sent or stored."""
    if isinstance(value, dict):
        return {name: as_json(item, unreadable) for name, item in value.items()}
    if isinstance(value, list):
        return [as_json(element, unreadable) for element in value]
    return unreadable if value is UNREADABLE else "*" * 10 if isinstance(value, _Secret) else plain(value)


def fields_of(value: Any, view: Schema) -> Fields | None:
    """The fields of a mapping, a model or a dataclass, or ``None`` for any other value."""
    if isinstance(value, Mapping):
        return Fields({_key(key): item for key, item in value.items()})
    if isinstance(value, BaseModel):
        infos, extra = type(value).model_fields, value.model_extra or {}
        defaulted = infos.keys() - value.model_fields_set
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        infos, extra = _dataclass_fields(type(value)), {}
        defaulted = {name for name, info in infos.items() if _holds_default(getattr(value, name, None), info)}
    else:
        return None
    names = {name: schema_name(name, info, view) for name, info in infos.items()}
    fields = Fields({**extra, **{names[name]: getattr(value, name, None) for name in infos}})
    fields.defaulted = frozenset(names[name] for name in defaulted)
    return fields


def schema_name(name: str, info: FieldInfo | None, view: Schema) -> str:
    """What a schema calls a field: one of its aliases, or its own name."""
    alias = info and (info.validation_alias or info.alias)
    choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
    paths = (choice.path if isinstance(choice, AliasPath) else [choice] for choice in choices)
    names = [*(path[0] for path in paths if len(path) == 1 and isinstance(path[0], str)), name]
    return next((each for each in names if each in view.get("properties", ())), names[0])


def _key(key: Any) -> str:
    return str(key.value if isinstance(key, Enum) else key)


def _dataclass_fields(kind: type) -> dict[str, FieldInfo]:
    infos = getattr(kind, "__pydantic_fields__", None)
    if infos:
        return dict(infos)
    hints: dict[str, Any] = {}
    with suppress(NameError):
        hints = get_type_hints(kind, include_extras=True)
    fields = dataclasses.fields(kind)
    return {f.name: FieldInfo.from_annotated_attribute(hints.get(f.name, Any), f) for f in fields}


def _holds_default(value: Any, info: FieldInfo) -> bool:
    if info.default_factory is not None:
        return isinstance(value, list | dict | set) and not value
    return type(value) is type(info.default) and (value == info.default) is True


def _scalar(value: Any) -> Any:
    if hasattr(value, "get_secret_value"):
        secret = value.get_secret_value()
        return _Secret(secret) if isinstance(secret, str) else UNREADABLE
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return UNREADABLE
    if isinstance(value, Decimal | Fraction):
        return Fraction(value)
    with suppress(ValueError):
        return validate.plain(value, "value")
    try:
        return to_jsonable_python(value)
    except ValueError:
        return UNREADABLE
