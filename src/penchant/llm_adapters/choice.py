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
    """Follow the reply down the trie of labels, sharing out the probability at each fork.

    Alternatives that spell no label are dropped, as the grammar drops them. ``None`` if the tokens do not
    hold the chosen label.
    """
    spelled = [json.dumps(label, ensure_ascii=False) for label in labels]
    text = "".join(token.text for token in tokens)
    key = text.rfind(json.dumps(field, ensure_ascii=False) + ":") if field else -1
    start = text.rfind(spelled[chosen]) if key < 0 else text.find(spelled[chosen], key + len(field) + 2)
    if start < 0:
        return None
    endings = [text[:start] + label for label in spelled]
    chances, alive, mass, written = [0.0] * len(labels), set(range(len(labels))), 1.0, ""

    def spelling(prefix: str) -> set[int]:
        return {i for i in alive if endings[i].startswith(prefix) or prefix.startswith(endings[i])}

    for token in tokens:
        if len(alive) == 1:
            break
        staying = spelling(written + token.text)
        if leaving := alive - staying:
            odds = dict.fromkeys(leaving, _UNSEEN * math.exp(token.logprob))
            for other, logprob in token.alternatives.items():
                if (reached := spelling(written + other)) and chosen not in reached:
                    odds |= {i: odds[i] + math.exp(logprob) / len(reached) for i in reached & leaving}
            total = math.exp(token.logprob) + sum(odds.values())
            if not 0 < total < math.inf:
                return None
            for i, share in odds.items():
                chances[i] = mass * share / total
            mass *= math.exp(token.logprob) / total
        alive, written = staying, written + token.text
    chances[chosen] = mass
    return chances
