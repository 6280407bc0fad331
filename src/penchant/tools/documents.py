"""Reading a file of tools, edges or other documents: JSON, JSON Lines or YAML."""

import json
import os
import re
from typing import Any

from penchant.errors import InvalidInput
from penchant.tools.text import open_text

MAX_FILE = 20_000_000  # Characters, after decompression.

_SPACE = re.compile(r"[\s\ufeff]*")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
# Comments and trailing commas, as editors' settings files have them. Strings match so as to be kept.
_LAX = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s*[]}])""")


def read_documents(path: str | os.PathLike[str]) -> list[Any]:
    """Read every top-level value in the file."""
    name = os.fspath(path)
    with open_text(path) as stream:
        text = stream.read(MAX_FILE + 1)
    if len(text) > MAX_FILE:
        raise InvalidInput(f"{name} is past the limit of {MAX_FILE:,} characters.")
    try:
        documents = _parse(text, name.lower().removesuffix(".gz"))
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg} at column {error.colno})."
        ) from error
    except RecursionError:
        raise InvalidInput(f"{name} is nested too deep.") from None
    except ValueError as error:
        raise InvalidInput(f"{name}: {error}") from error
    if not documents:
        raise InvalidInput(f"{name} is empty.")
    return documents


def _parse(text: str, name: str) -> list[Any]:
    try:
        return _json_values(text)
    except json.JSONDecodeError:
        text = _FENCE.sub("", text)
    # YAML would accept much broken JSON, and read it as something else.
    if text.lstrip().startswith(("[", "{", "//", "/*")) and not name.endswith((".yaml", ".yml")):
        return _json_values(_LAX.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text))
    from penchant.tools.yaml_documents import yaml_values

    return yaml_values(text)


def _json_values(text: str) -> list[Any]:
    decode = json.JSONDecoder().raw_decode
    values, position = [], 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decode(text, space.end())
        values.append(value)
    return values
