"""Reading tool definitions in each provider's shape."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.tools.catalogue import Catalogue, Tool

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


def load_tools(source: Any) -> Catalogue:
    """A catalogue from a list of definitions or a file that holds one."""
    if isinstance(source, Catalogue):
        return source
    if isinstance(source, str | PathLike):
        source = json.loads(Path(source).read_bytes())
    return Catalogue(_tool(definition) for definition in source)


def _tool(definition: Mapping[str, Any]) -> Tool:
    definition = definition.get("function", definition)
    if not isinstance(name := definition.get("name"), str):
        raise InvalidInput(f"A tool definition has no name: {brief(definition)}")
    schema = next((definition[key] for key in _SCHEMA_KEYS if key in definition), {"type": "object"})
    return Tool(name, definition.get("description") or "", schema, definition.get("annotations") or {})
