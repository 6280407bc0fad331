"""Tool definitions rewritten for the agent's model, so that it tells requests from guesses."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from penchant.engine.deciding import updates
from penchant.engine.deciding.decider import Decider
from penchant.errors import InvalidInput, brief
from penchant.language import QUOTES, quotes_schema
from penchant.tools import MAX_WRAPPERS, SCHEMAS, WRAPPERS, Argument, Tool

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
    preferences = _shown_preferences(decider, tool, schema)
    if not preferences:
        return description, schema
    left = updates.untouched(tool, {}, decider.policy)
    loosened = [a.path for a in preferences if a.path not in left and _loosen(schema, a, strict)]
    schema["properties"][QUOTES] = _in_dialect(quotes_schema([a.path for a in preferences]), schema, strict)
    if strict:
        schema["required"] = [*schema.get("required", ()), QUOTES]
    return f"{description or ''}\n{_instruction(loosened, strict)}".strip(), schema


def _shown_preferences(decider: Decider, tool: Tool, schema: Schema) -> list[Argument]:
    """The tool's preferences that this schema shows to the agent."""
    shown = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
    return [a for a in tool.arguments.values() if a.keys[0] in shown and decider.model.is_preference(a.slot)]


def _definition(decider: Decider, definition: dict[str, Any], depth: int) -> dict[str, Any]:
    """Prepare one tool's definition, or the definitions inside a wrapper."""
    key = next((key for key in SCHEMAS if isinstance(definition.get(key), Mapping)), None)
    name = definition.get("name")
    if key is None or not isinstance(name, str):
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
    leaf = parent.get("properties", {}).get(name) if parent else None
    if parent is None or not isinstance(leaf, dict):
        return False
    leaf = {word: part for word, part in leaf.items() if word != "default"}
    parent["properties"][name] = _nullable(leaf) if strict else leaf
    if not strict:
        _make_optional(parent, name)
    return True


def _make_optional(parent: Schema, name: str) -> None:
    if isinstance(parent.get("required"), list):
        parent["required"] = [other for other in parent["required"] if other != name]


def _nullable(leaf: Schema) -> Schema:
    """A schema that also allows null. Its title and description stay outermost."""
    if _allows_null(leaf):
        return leaf
    about: Schema = {word: leaf[word] for word in ("title", "description") if word in leaf}
    rest = {word: part for word, part in leaf.items() if word not in about}
    branches = rest["anyOf"] if rest.keys() == {"anyOf"} else [rest]
    return {"anyOf": [*branches, {"type": "null"}], **about}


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
    """Write an added schema in the dialect of the tool's own.

    Gemini spells types in capitals and refuses ``additionalProperties``, which strict mode needs.
    """
    item = added["items"]
    if not strict:
        del item["additionalProperties"]
        item["required"].remove("scope")
    if str(schema.get("type")).isupper():
        for node in (added, item, *item["properties"].values()):
            node["type"] = node["type"].upper()
    return added
