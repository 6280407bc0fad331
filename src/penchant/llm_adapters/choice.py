"""A closed question to a model, and how sure it was of each answer."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from penchant.llm_adapters.protocol import LLM, Token
from penchant.llm_adapters.structured import parse_json, prompt, record, validated

_UNSEEN = 1e-4  # The chance given to an answer that is not among the likeliest tokens.
_BLIND = 0.8  # The chance given to the answer of a model without log-probabilities.


def choose(
    llm: LLM, instructions: str, data: object, labels: Sequence[str], examples: Iterable[tuple[Any, str]]
) -> list[float]:
    """The model's probability of each label."""
    worked = ((question, {"answer": answer}) for question, answer in examples)
    return choose_each(llm, instructions, data, {"answer": labels}, worked)["answer"]


def choose_each(
    llm: LLM,
    instructions: str,
    data: object,
    fields: Mapping[str, Sequence[str]],
    examples: Iterable[tuple[Any, Any]],
) -> dict[str, list[float]]:
    """Several closed questions in one call: for each field, the model's probability of each of its labels."""
    schema = record(**{name: {"type": "string", "enum": list(labels)} for name, labels in fields.items()})
    reply = llm.ask(prompt(instructions, data, examples), schema=schema, max_tokens=1024, logprobs=True)
    answer, chances = validated(parse_json(reply.text), schema), {}
    for name, labels in fields.items():
        chosen, rest = labels.index(answer[name]), (1 - _BLIND) / max(len(labels) - 1, 1)
        blind = [_BLIND if place == chosen else rest for place in range(len(labels))]
        chances[name] = label_chances(reply.logprobs or (), labels, chosen, name) or blind
    return chances


def label_chances(
    tokens: Sequence[Token], labels: Sequence[str], chosen: int, field: str = ""
) -> list[float] | None:
    """Each label's probability, from a reply's tokens, or ``None`` if they do not hold the chosen label.

    It follows the reply down the trie of labels, and shares out the probability at each fork. Alternatives
    that spell no label are dropped, as the grammar drops them.
    """
    alive = _possible_replies(tokens, labels, chosen, field)
    if not alive:
        return None
    chances, mass, written = [0.0] * len(labels), 1.0, ""
    for token in tokens:
        if len(alive) == 1:
            break
        leaving = _odds_of_leaving(alive, written, token, chosen)
        if leaving:
            total = math.exp(token.logprob) + sum(leaving.values())
            if not 0 < total < math.inf:
                return None
            for place, odds in leaving.items():
                chances[place] = mass * odds / total
            mass *= math.exp(token.logprob) / total
        written += token.text
        alive = {place: alive[place] for place in _reached(alive, written)}
    chances[chosen] = mass
    return chances


def _possible_replies(
    tokens: Sequence[Token], labels: Sequence[str], chosen: int, field: str
) -> dict[int, str]:
    """By each label's place, the reply up to the end of that label, had it been the chosen one."""
    spelled = [json.dumps(label, ensure_ascii=False) for label in labels]
    text = "".join(token.text for token in tokens)
    key = text.rfind(json.dumps(field, ensure_ascii=False) + ":") if field else -1
    start = text.rfind(spelled[chosen]) if key < 0 else text.find(spelled[chosen], key + len(field) + 2)
    return {place: text[:start] + label for place, label in enumerate(spelled)} if start >= 0 else {}


def _reached(replies: Mapping[int, str], prefix: str) -> set[int]:
    """The places of the replies that agree with a prefix."""
    return {place for place, reply in replies.items() if reply.startswith(prefix) or prefix.startswith(reply)}


def _odds_of_leaving(alive: Mapping[int, str], written: str, token: Token, chosen: int) -> dict[int, float]:
    """For each label that a token rules out, the probability of the alternatives that lead to it."""
    leaving = alive.keys() - _reached(alive, written + token.text)
    if not leaving:
        return {}
    odds = dict.fromkeys(leaving, _UNSEEN * math.exp(token.logprob))
    for other, logprob in token.alternatives.items():
        reached = _reached(alive, written + other)
        if chosen not in reached:
            for place in reached & leaving:
                odds[place] += math.exp(logprob) / len(reached)
    return odds
