"""YAML read as JSON's types, so that ``enum: [yes, no]``, ``NO``, ``10:30`` and dates stay text.

YAML 1.2, as ruamel.yaml reads it, is not enough: it still converts ``007`` and dates.
"""

import re
from typing import Any

import yaml

from penchant.errors import InvalidInput

MAX_NODES = 1_000_000  # With every alias expanded.
MAX_DEPTH = 100

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|nan|NaN)",
    "merge": r"<<",
}
_FLAGS = {"nullable", "required", "additionalProperties", "uniqueItems", "strict", "deprecated"}
_SWITCHES = {"yes", "no", "on", "off"}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + kind, re.compile(f"(?:{pattern})$")) for kind, pattern in _SCALARS.items()]
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """Build a mapping whose names are text. A schema's own ``type`` decides how bare values are read."""
        self.flatten_mapping(node)
        entries = {key.value: value for key, value in node.value if isinstance(key, yaml.ScalarNode)}
        kind = _declared_type(entries)
        for name, value in entries.items():
            is_flag = isinstance(value, yaml.ScalarNode) and (name in _FLAGS or name.endswith("Hint"))
            wanted = "bool" if is_flag else _wanted_tag(name, kind)
            if wanted:
                _retag(value, wanted)
        return {name: self.construct_object(value, deep) for name, value in entries.items()}


def _declared_type(entries: dict[str, Any]) -> str | None:
    """Read a schema's ``type``, if it names exactly one apart from null."""
    declared = entries["type"].value if "type" in entries else []
    names = [declared] if isinstance(declared, str) else [getattr(node, "value", node) for node in declared]
    kinds = [name.lower() for name in names if isinstance(name, str) and name != "null"]
    return kinds[0] if len(kinds) == 1 else None


def _wanted_tag(keyword: str, kind: str | None) -> str | None:
    """Say whether a keyword holds text or booleans, in a schema of this type."""
    if keyword in ("enum", "const", "default"):
        return {"boolean": "bool", "bool": "bool", "string": "str", "str": "str"}.get(kind or "")
    return "str" if keyword == "required" else None


def _retag(value: Any, tag: str) -> None:
    """Tag an unquoted value, or those of a list. Only yes, no, on and off become booleans."""
    for item in value.value if isinstance(value, yaml.SequenceNode) else [value]:
        is_bare = isinstance(item, yaml.ScalarNode) and not item.style and item.tag != _TAG + "null"
        if is_bare and (tag == "str" or item.value.lower() in _SWITCHES):
            item.tag = _TAG + tag


def yaml_values(text: str) -> list[Any]:
    try:
        _check_size(text)
        return [value for value in yaml.load_all(text, _Loader) if value is not None]
    except (yaml.YAMLError, KeyError, AttributeError, TypeError) as error:  # The last three: a wrong !!tag.
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1} is " if mark else ""
        raise InvalidInput(f"{where}not valid YAML ({getattr(error, 'problem', error)}).") from error


def _check_size(text: str) -> None:
    """Measure the document from its events, before anything recursive or exponential is built."""
    total, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_NODES  # An alias inside its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MAX_NODES:
            raise InvalidInput(f"with its aliases expanded, it is past the limit of {MAX_NODES:,} values.")
        if len(opened) > MAX_DEPTH:
            raise InvalidInput(f"it is nested more than {MAX_DEPTH} levels deep.")
