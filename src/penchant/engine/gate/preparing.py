"""Tool definitions rewritten for the agent's model, so that it tells requests from guesses."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from penchant.engine.deciding import updates
from penchant.engine.deciding.decider import Decider
from penchant.errors import InvalidInput, brief
from penchant.language import QUOTES, quotes_schema
from penchant.tools import MAX_WRAPPERS, SCHEMAS, WRAPPERS, Argument

Schema = dict[str, Any]


def prepared(decider: Decider, definitions: Any, depth: int = 0) -> Any:
    """A copy of one definition or of many, in the same shape. A tool with no preferences stays as it is."""
    if depth > MAX_WRAPPERS:
        raise InvalidInput(f"The list of tools is nested more than {MAX_WRAPPERS} levels deep.")
    if isinstance(definitions, Mapping):
        return _definition(decider, dict(definitions), depth)
    if hasattr(definitions, "model_dump") and not isinstance(definitions, type):  # An SDK's own object.
        data = definitions.model_dump(by_alias=True, exclude_none=True)
        return type(definitions).model_validate(_definition(decider, data, depth))
    if isinstance(definitions, Iterable) and not isinstance(definitions, str | bytes):
        return [prepared(decider, definition, depth + 1) for definition in definitions]
    raise InvalidInput(f"prepare needs the definitions that you send to the model, not {brief(definitions)}.")


def _parts(
    decider: Decider, name: str, description: str | None, schema: Mapping[str, Any], *, strict: bool
) -> tuple[str | None, Schema]:
    """One tool's description and schema. In ``strict`` mode a preference stays required, and may be null."""
    tool, schema = decider.tools.get(name), deepcopy(dict(schema))
    if tool is None or QUOTES in schema.get("properties", ()):
        return description, schema
    left = updates.untouched(tool, {}, decider.policy)
    shown = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
    preferences = [
        a for a in tool.arguments.values() if a.keys[0] in shown and decider.model.is_preference(a.slot)
    ]
    if not preferences:
        return description, schema
    loosened = [a.path for a in preferences if a.path not in left and _loosen(schema, a, strict)]
    schema["properties"][QUOTES] = _in_dialect(quotes_schema([a.path for a in preferences]), schema, strict)
    if strict:
        schema["required"] = [*schema.get("required", ()), QUOTES]
    return f"{description or ''}\n{_instruction(loosened, strict)}".strip(), schema


def _definition(decider: Decider, definition: dict[str, Any], depth: int) -> dict[str, Any]:
    key = next((key for key in SCHEMAS if isinstance(definition.get(key), Mapping)), None)
    if key is None or not isinstance(name := definition.get("name"), str):
        inner = (key for key in WRAPPERS if isinstance(definition.get(key), Mapping | list | tuple))
        return definition | {key: prepared(decider, definition[key], depth + 1) for key in inner}
    # Anthropic's strict mode allows optional arguments, but few unions.
    strict = bool(definition.get("strict")) and key != "input_schema"
    description, schema = _parts(decider, name, definition.get("description"), definition[key], strict=strict)
    if definition.get("strict") and QUOTES in schema.get("properties", ()):
        schema["properties"][QUOTES]["items"]["additionalProperties"] = False
    return definition | {key: schema} | ({"description": description} if description else {})


def _instruction(paths: Sequence[str], strict: bool) -> str:
    if not paths:
        return ""
    otherwise = "use null" if strict else "leave it out"
    return (
        "Pass all that the user asked for, and no more. "
        f"If they did not mention {' or '.join(paths)}, {otherwise}: their usual is added for you."
    )


def _loosen(root: Schema, argument: Argument, strict: bool) -> bool:
    """Let one argument be left out, and hide its default, which a model would copy. False if not found."""
    parent: Schema | None = root
    for key in argument.keys[:-1]:
        parent = parent and _object_at(root, parent, key)
    name = argument.keys[-1]
    if not parent or not isinstance(leaf := parent.get("properties", {}).get(name), dict):
        return False
    leaf = {word: part for word, part in leaf.items() if word != "default"}
    if not strict:
        if isinstance(parent.get("required"), list):
            parent["required"] = [other for other in parent["required"] if other != name]
    elif not _allows_null(leaf):
        about = {word: leaf.pop(word) for word in ("title", "description") if word in leaf}
        leaf = {
            "anyOf": [*(leaf["anyOf"] if leaf.keys() == {"anyOf"} else [leaf]), {"type": "null"}],
            **about,
        }
    parent["properties"][name] = leaf
    return True


def _object_at(root: Schema, parent: Schema, key: str) -> Schema | None:
    """The object under a key. A reference becomes a copy, since other arguments may share what it names."""
    pending = [parent.get("properties", {}).get(key)]
    for node in pending:
        if not isinstance(node, dict) or len(pending) > 20:
            continue
        if str(node.get("$ref")).startswith("#/"):
            target: Any = root
            for step in node["$ref"][2:].split("/"):
                target = target.get(step) if isinstance(target, dict) else None
            if isinstance(target, dict):
                del node["$ref"]
                node.update(deepcopy(target) | node)
        if "properties" in node:
            return node
        pending += [branch for word in ("anyOf", "oneOf", "allOf") for branch in node.get(word, ())]
    return None


def _allows_null(leaf: Schema) -> bool:
    is_listed = "enum" not in leaf or None in leaf["enum"]
    branches = (branch for branch in leaf.get("anyOf", ()) if isinstance(branch, dict))
    return ("null" in leaf.get("type", ()) and is_listed) or any(map(_allows_null, branches))


def _in_dialect(added: Schema, schema: Schema, strict: bool) -> Schema:
    """Gemini spells types in capitals and refuses ``additionalProperties``, which strict mode needs."""
    item = added["items"]
    if not strict:
        del item["additionalProperties"]
        item["required"].remove("scope")
    if str(schema.get("type")).isupper():
        for node in (added, item, *item["properties"].values()):
            node["type"] = node["type"].upper()
    return added
