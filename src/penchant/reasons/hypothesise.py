"""Asking a language model for a reason behind a user's choices."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from penchant.llm_adapters import LLM, ask_json, record

ALWAYS = "always"
MAX_CHOICES = 8
MAX_NAME = 60

_INSTRUCTIONS = f"""\
Name one reason behind this user's choices, in a few words.
For a trait, set "when" to "{ALWAYS}" and list the options that such a person picks, one for each argument, \
and end with your guesses for the unused arguments.
For a preference that holds only at times, give its condition and one option.
Do not repeat a known or rejected reason: mend it or find another."""
_TRAIT = (
    {
        "options": [
            *("run.pace=easy", "run.pace=fast", "run.route=park", "run.route=road"),
            *("cook.heat=high", "cook.heat=low", "post.speed=slow", "post.speed=express"),
        ],
        "history": {"run.pace": {"fast": 4}, "run.route": {"park": 2, "road": 2}, "cook.heat": {"high": 3}},
        "unused": ["post.speed"],
    },
    {
        "reason": "impatient",
        "when": ALWAYS,
        "choices": ["run.pace=fast", "cook.heat=high", "post.speed=express"],
    },
)
_CONDITIONAL = (
    {
        "options": ["run.route=park", "run.route=road"],
        "history": {"run.route": {"park": 4, "road": 4}},
        "conditions": {"context.hour > 19": {"run.route=road": 4}},
    },
    {"reason": "avoids the dark", "when": "context.hour > 19", "choices": ["run.route=road"]},
)


class Proposal(NamedTuple):
    """``choices`` are among the options that were shown, and ``when`` among the conditions."""

    reason: str
    when: str | None
    choices: tuple[str, ...]


class Brief(NamedTuple):
    """What the model is shown, and the ``conditions`` that it may name."""

    history: Mapping[str, Mapping[str, int]]  # How often each value of each argument was chosen.
    unused: Sequence[str]  # The arguments with no history.
    under: Mapping[str, Mapping[str, int]]  # For some conditions, how often each option was chosen.
    options: Sequence[str]
    conditions: Sequence[str]
    known: Sequence[str]


def hypothesise(llm: LLM, brief: Brief, rejected: Sequence[tuple[Proposal, Sequence[str]]]) -> Proposal:
    """A proposal, given the earlier ones and why each was rejected."""
    feedback = [
        {"reason": old.reason, "when": old.when or ALWAYS, "choices": old.choices, "problems": problems}
        for old, problems in rejected
    ]
    parts = {"unused": brief.unused, "conditions": brief.under, "known": brief.known, "rejected": feedback}
    data: dict[str, Any] = {"options": brief.options, "history": brief.history}
    data |= {name: part for name, part in parts.items() if part}
    option = {"type": "string", "enum": list(brief.options)}
    schema = record(
        reason={"type": "string", "maxLength": MAX_NAME},
        when={"type": "string", "enum": [ALWAYS, *brief.conditions]},
        choices={"type": "array", "items": option, "minItems": 1, "maxItems": MAX_CHOICES},
    )
    examples = [_TRAIT, _CONDITIONAL] if brief.under else [_TRAIT]
    answer = ask_json(llm, _INSTRUCTIONS, data, schema, examples=examples, max_tokens=4096)
    when = None if answer["when"] == ALWAYS else answer["when"]
    return Proposal(" ".join(answer["reason"].split()), when, tuple(dict.fromkeys(answer["choices"])))
