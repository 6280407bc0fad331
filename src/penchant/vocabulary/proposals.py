"""Asking a language model which traits a tool's arguments lean on."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from penchant.llm_adapters import LLM, Schema, mended, parse_json, prompt, record, validated
from penchant.tools import Argument, Tool, Value

MAX_BATCH = 12  # Arguments in one request.
MAX_VALUES = 30  # Values shown for one argument.
OPEN_VALUES = 5  # Values that the model may name for an argument that lists none.
MAX_DESCRIPTION = 400

_INSTRUCTIONS = """\
You link the arguments of a tool to traits of its user, so that what the user chose in other tools \
predicts their choice here. Most arguments have no trait: leave an argument out unless you are sure.
For a scale, list the argument's values in the order given below. For a common value, list none.
Scales:
{scales}
Common values: {common}"""

_EXAMPLES: tuple[tuple[object, object], ...] = (
    (
        {
            "tool": "hire_punt",
            "description": "Hire a boat on the river.",
            "arguments": [
                {"name": "boat", "values": ["crewed", "self_hire", "champagne"]},
                {"name": "cushions", "values": ["red", "blue"]},
                {"name": "aboard", "description": "How many are coming.", "type": "integer"},
            ],
        },
        {
            "edges": [
                {"argument": "boat", "trait": "thrift", "values": ["self_hire", "crewed", "champagne"]},
                {"argument": "aboard", "trait": "party_size", "values": []},
            ]
        },
    ),
    (
        {"tool": "file_bug", "description": "", "arguments": [{"name": "impact", "values": ["low", "high"]}]},
        {"edges": []},
    ),
)

# What a reply must at least look like. Unlike the schema that is sent, it allows any names and extra keys.
_EDGE = {
    "type": "object",
    "properties": {
        "argument": {"type": "string"},
        "trait": {"type": ["string", "null"]},
        "values": {"type": ["array", "null"]},
    },
    "required": ["argument", "trait"],
}
_SHAPE = {"type": "object", "properties": {"edges": {"type": "array", "items": _EDGE}}, "required": ["edges"]}


class ProposedEdge(NamedTuple):
    """An argument's trait. On a scale, ``order`` runs from the high end to the low end."""

    argument: Argument
    trait: str
    order: tuple[Value, ...]


def propose(
    llm: LLM,
    tool: Tool,
    arguments: Sequence[Argument],
    scales: Mapping[str, tuple[str, str]],
    common: Sequence[str],
) -> list[ProposedEdge]:
    """What the model proposes for ``arguments``. ``scales`` gives each scale's high end and low end.

    A proposal that names an argument, a trait or a value that does not exist is dropped. A reply that
    is no list of proposals is an ``LLMError``.
    """
    listed = "\n".join(f"- {name}: from {high} to {low}" for name, (high, low) in scales.items())
    instructions = _INSTRUCTIONS.format(scales=listed, common=", ".join(common))
    proposals: dict[str, ProposedEdge] = {}
    for start in range(0, len(arguments), MAX_BATCH):
        batch = {argument.path: argument for argument in arguments[start : start + MAX_BATCH]}
        data = {
            "tool": tool.name,
            "description": tool.description[:MAX_DESCRIPTION],
            "arguments": [_shown(argument) for argument in batch.values()],
        }
        # The model is held to the real names where a provider can do that. Where it cannot, one invented
        # name should not cost the other proposals, so the reply is checked for its shape alone.
        schema = _schema(batch, [*scales, *common])
        reply = llm.ask(prompt(instructions, data, _EXAMPLES), schema=schema)
        names = record(argument={"enum": list(batch)}, trait={"enum": [*scales, *common]})
        for edge in mended(validated(parse_json(reply.text), _SHAPE)["edges"], {"items": names}):
            proposal = _proposal(edge, batch, scales, common)
            if proposal:
                proposals.setdefault(proposal.argument.path, proposal)
    return list(proposals.values())


def _proposal(
    edge: Mapping[str, Any], batch: Mapping[str, Argument], scales: Container[str], common: Container[str]
) -> ProposedEdge | None:
    """One edge of the reply, or ``None`` if it names something unknown or orders fewer than two values."""
    argument, trait = batch.get(edge["argument"]), edge["trait"]
    if argument is None:
        return None
    if trait not in scales:
        return ProposedEdge(argument, trait, ()) if trait in common else None
    order = [argument.domain.canonical(value) for value in edge.get("values") or ()]
    known = tuple(value for value in order if value is not None)
    return ProposedEdge(argument, trait, known) if 2 <= len(set(known)) == len(order) else None


def _shown(argument: Argument) -> dict[str, Any]:
    shown: dict[str, Any] = {"name": argument.path}
    if argument.description:
        shown["description"] = argument.description[:MAX_DESCRIPTION]
    if not argument.domain.is_closed:
        return shown | {"type": argument.domain.type}
    return shown | {"values": [str(value) for value in argument.domain.options[:MAX_VALUES]]}


def _schema(batch: Mapping[str, Argument], traits: Sequence[str]) -> Schema:
    longest = max(
        min(len(argument.domain.values or range(OPEN_VALUES)), MAX_VALUES) for argument in batch.values()
    )
    edge = record(
        argument={"type": "string", "enum": list(batch)},
        trait={"type": "string", "enum": list(traits)},
        values={"type": "array", "items": {"type": "string"}, "maxItems": longest},
    )
    return record(edges={"type": "array", "items": edge, "maxItems": len(batch)})
