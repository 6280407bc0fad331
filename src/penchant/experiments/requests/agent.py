"""A model as the agent: it writes each call from the tool's definition, plain or prepared."""

from collections.abc import Mapping, Sequence
from typing import Any

from penchant.engine import Engine
from penchant.experiments.asking import attempt, checkpoints
from penchant.experiments.bootstrap import mean
from penchant.experiments.report import Cell, Table
from penchant.experiments.requests.cases import USER, GateResult, LabelledRequest, is_right, through_gate
from penchant.experiments.resume import Progress
from penchant.experiments.settings import Folder
from penchant.integrations import Gate
from penchant.llm_adapters import LLM, as_data, parse_json, validated
from penchant.tools import Tool

_MAX_TOKENS = 600  # Room for a call of 20 arguments with its quotes.
_TASK = "Call it for the user. Reply with its arguments as JSON on one line."


def agent_table(
    engine: Engine,
    llm: LLM,
    requests: Sequence[LabelledRequest],
    out: Folder | None,
    seed: int,
    on_progress: Progress,
) -> Table:
    """How often the argument under test ends up right, when the model writes the call."""
    kept, calls = checkpoints(out, "requests-agent", engine), dict[tuple[int, bool], Any]()
    # One form of one tool after another, so that a local server keeps the prompt's prefix cached.
    order = sorted((r.tool, is_prepared, n) for n, r in enumerate(requests) for is_prepared in (False, True))
    for done, (name, is_prepared, number) in enumerate(order, 1):
        unit = _definition(engine, name, is_prepared), requests[number].messages
        calls[number, is_prepared] = kept.result(unit, lambda unit: write_call(llm, *unit))
        on_progress(done // 2, len(requests))
    plain, prepared = ([calls[number, form] for number in range(len(requests))] for form in (False, True))
    arms = {
        "no Penchant": [
            GateResult(True, is_right(engine, r, c), False) for r, c in zip(requests, plain, strict=True)
        ],
        "the gate": [through_gate(engine, r, call) for r, call in zip(requests, plain, strict=True)],
        "prepared tools": [through_gate(engine, r, call) for r, call in zip(requests, prepared, strict=True)],
    }
    rows = {name: _row(list(zip(requests, outcomes, strict=True)), seed) for name, outcomes in arms.items()}
    note = "Right is what the user asked for, or else their habit."
    return Table(f"{llm.name} as the agent", rows, "set-up", note)


def _definition(engine: Engine, name: str, is_prepared: bool) -> Any:
    plain = plain_definition(engine.tools[name])
    return Gate(engine, user=USER).prepare(plain) if is_prepared else plain


def plain_definition(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": dict(tool.schema)}


def _row(trials: Sequence[tuple[LabelledRequest, GateResult]], seed: int) -> dict[str, Cell]:
    shares = {
        "right": [outcome.right for _, outcome in trials],
        "right if asked for": [outcome.right for request, outcome in trials if request.stated],
        "right if not": [outcome.right for request, outcome in trials if not request.stated],
        "requests learned": [
            outcome.right and outcome.learned for request, outcome in trials if request.stated
        ],
        "mistakes taught": [outcome.learned and not outcome.right for _, outcome in trials],
    }
    return {"cases": len(trials)} | {
        name: mean(enumerate(hits), seed=seed) for name, hits in shares.items() if hits
    }


def write_call(
    llm: LLM, definition: Mapping[str, Any], messages: Sequence[Mapping[str, str]], notes: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments that the model passes. The description comes last, so both forms share a prefix."""
    shown = {key: definition.get(key) for key in ("name", "parameters", "description")}
    task = "\n".join(["You are an assistant with this tool:", as_data(shown), _TASK, *notes])
    schema = {**definition["parameters"], "additionalProperties": False}
    prompt = [{"role": "system", "content": task}, *messages]

    def written() -> dict[str, Any]:
        reply = llm.ask(prompt, schema=schema, max_tokens=_MAX_TOKENS)
        return dict(validated(parse_json(reply.text), {"type": "object"}))

    return attempt(llm, written) or {}  # A model that rambles has written no call.
