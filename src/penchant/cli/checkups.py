"""What ``doctor`` looks at. Each finding has a status, a summary and the rows of a table."""

import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from penchant.cli.views import counted
from penchant.constraints import wording
from penchant.engine import Engine, rule_conflicts, stale_rules
from penchant.errors import LLMError
from penchant.llm_adapters import LLM, Usage, calibration_for
from penchant.tools import Argument
from penchant.vocabulary import ArgumentRole, Origin, annotation, is_role_open, role_of

CASES = 6  # One of each of the first kinds among the judgement experiment's training cases.


def finding(status: str, summary: str, rows: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    return {"status": status, "summary": summary, "rows": list(rows)}


def of_tools(engine: Engine) -> dict[str, Any]:
    """Each argument's role and link, with the doubtful ones first."""
    rows = [_argument_row(engine, argument) for argument in engine.tools.all_arguments()]
    rows.sort(key=lambda row: (not row["doubt"], row["role"] != ArgumentRole.PREFERENCE))
    preferences = sum(row["role"] == ArgumentRole.PREFERENCE for row in rows)
    summary = f"{counted(len(engine.tools), 'tool')}, with {counted(preferences, 'preference')} to learn."
    doubtful = sum(bool(row["doubt"]) for row in rows)
    if doubtful:
        summary += (
            f' Roles in doubt: {doubtful}, listed first. "x-penchant" in a schema sets a role or a link.'
        )
    return finding("ok" if preferences else "warning", summary, rows)


def _argument_row(engine: Engine, argument: Argument) -> dict[str, Any]:
    role, link = role_of(engine.tools[argument.slot.tool], argument), engine.model.graph.link(argument.slot)
    if engine.model.is_preference(argument.slot):
        role = ArgumentRole.PREFERENCE
    elif role is ArgumentRole.PREFERENCE:
        role = ArgumentRole.REQUEST
    order = " → ".join(map(str, sorted(link.scores, key=link.scores.__getitem__))) if link else ""
    linked = link and link.trait.name + f" ({order})" * bool(order)
    return {
        "argument": str(argument.slot),
        "role": role.value,
        "link": linked,
        "doubt": _doubt(engine, argument, role),
    }


def _doubt(engine: Engine, argument: Argument, role: ArgumentRole) -> str | None:
    """Why the schema alone may have misled. What the host has said itself is in no doubt."""
    if annotation(argument) or engine.policy.treats_as_preference(argument.slot) is not None:
        return None
    link = engine.model.graph.link(argument.slot)
    if role is ArgumentRole.REQUEST:
        is_unknown = is_role_open(engine.tools[argument.slot.tool], argument)
        return "never filled: nothing shows whether it is a taste" if is_unknown else None
    if role is ArgumentRole.PREFERENCE and link is None:
        if argument.domain.is_closed:
            return "filled from habit only because it is a closed choice"
        return "an open value with no link"
    if link and link.origin is not Origin.DECLARED and 0 < abs(link.weight) < 0.5:
        return "a weak link"
    return None


def of_rules(engine: Engine, users: Sequence[str]) -> dict[str, Any]:
    """The rules that conflict, or no longer fit the tools. Reading every log also proves it undamaged."""
    rows = [
        {"user": user, "tool": rule.tool or rule.trait, "rule": wording(rule), "problem": why, "id": rule.id}
        for user in (None, *users)
        for rule, why in stale_rules(engine, user)
    ]
    problems = rule_conflicts(engine)
    if rows:
        problems.append(
            f"The tools have changed under {counted(len(rows), 'rule')}. A stale one blocks its tool, and an "
            "orphaned one binds nothing. Pass --alias, or retract them: with --everybody where needed."
        )
    if problems:
        return finding("failed", " ".join(problems), rows)
    return finding("ok", "None is stale, orphaned or in conflict.")


def of_model(llm: LLM, show: Callable[[str], None]) -> dict[str, Any]:
    """Have the model read a few built-in transcripts, beside one that always answers "none"."""
    from penchant.experiments import judgement
    from penchant.experiments.asking import silent

    labelled, rows = judgement.load(), list[dict[str, Any]]()
    by_kind = {case["kind"]: case for case in labelled["cases"] if case["split"] == "train"}
    cases = list(by_kind.values())[:CASES]
    with Engine(labelled["tools"], llm=silent(llm)) as engine:
        # This also loads what is slow, before anything is timed.
        baseline = sum(judgement.scored(engine, case)["right"] for case in cases)
        engine.llm = llm
        for case in cases:
            show(f"{len(rows)} of {len(cases)} cases")
            rows.append(_trial(engine, case, judgement.scored))
            if rows[0]["error"]:
                return finding("failed", rows[0]["error"])
    usage, right = getattr(llm, "usage", Usage()), sum(row["right"] for row in rows)
    cost = f"${usage.dollars:.4f}" if usage.dollars else "no known price"
    summary = (
        f"{llm.name}, read by the {calibration_for(llm).method} method, gets {right} of {len(rows)} "
        f'model-labelled cases right (always "none": {baseline}). A case takes '
        f"{median(row['seconds'] for row in rows):.1f} s. In all: {counted(usage.calls, 'call')}, "
        f"{usage.prompt_tokens + usage.reply_tokens:,} tokens, {cost}."
    )
    has_failed = any(row["error"] for row in rows)
    return finding("failed" if has_failed else "ok" if right > baseline else "warning", summary, rows)


def _trial(engine: Engine, case: dict[str, Any], scored: Callable[..., Any]) -> dict[str, Any]:
    start, right, error = time.monotonic(), False, None
    try:
        right = scored(engine, case)["right"]
    except LLMError as problem:
        error = str(problem)
    return {
        "case": case["kind"],
        "right": right,
        "seconds": round(time.monotonic() - start, 2),
        "error": error,
    }
