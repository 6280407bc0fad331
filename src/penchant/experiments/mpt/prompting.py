"""The baselines that put a memory in a model's prompt: the full history, retrieval, and plain PRefine."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from penchant.experiments.asking import attempt
from penchant.experiments.mpt.methods import TODAY, Answer, Method
from penchant.experiments.mpt.release import MptQuery, PastSession
from penchant.language import stems
from penchant.llm_adapters import LLM, ask_json, record
from penchant.tools import Catalogue

RETRIEVED = 3
TRIES = 3
MAX_TOKENS = 1024

_CALL = (
    "Give the arguments of the tool call for the request. Use what the request states, and what the memory "
    "shows that this user prefers. Leave out every other argument."
)
_REFLECT = "You study why a user makes the choices in their history. Do the task."
_GENERATE = "State in one sentence the general preference behind these choices, improving on the hypothesis."
_VERIFY = (
    "The hypothesis is valid if several interactions back it, it is more general than one event or argument, "
    "it can steer future arguments, and it fits the latest stable behaviour. Is it? Give short feedback."
)
_SENTENCE = {"type": "string", "maxLength": 160}


@dataclass(frozen=True)
class Prompting:
    """With ``dialogues`` false, a session is only its calls, which suits a slow model."""

    tools: Catalogue
    llm: LLM
    dialogues: bool = True

    def methods(self) -> dict[str, Method]:
        return {"full history": self.full_history, "retrieval": self.retrieval, "plain PRefine": self.prefine}

    def full_history(self, history: Sequence[PastSession], queries: Sequence[MptQuery]) -> list[Answer]:
        return [self._call(query, "\n\n".join(self._texts(history))) for query in queries]

    def retrieval(self, history: Sequence[PastSession], queries: Sequence[MptQuery]) -> list[Answer]:
        texts = self._texts(history)

        def memory(query: MptQuery) -> str:
            request = " ".join([query.tool, *(message["content"] for message in query.messages)])
            return "\n\n".join(sorted(texts, key=bm25(texts, request), reverse=True)[:RETRIEVED])

        return [self._call(query, memory(query)) for query in queries]

    def prefine(self, history: Sequence[PastSession], queries: Sequence[MptQuery]) -> list[Answer]:
        texts, hypothesis = self._texts(history), ""
        for seen in range(1, len(texts) + 1):
            hypothesis = self._refined(texts[:seen], hypothesis)
        return [self._call(query, hypothesis) for query in queries]

    def _refined(self, history: Sequence[str], hypothesis: str) -> str:
        """Generate, verify and refine. If the verifier accepts nothing, the last try stands."""
        feedback = ""
        for tries in range(1, TRIES + 1):
            known = {"history": history, "hypothesis": hypothesis, "feedback": feedback, "task": _GENERATE}
            proposed = self._ask(_REFLECT, known, record(hypothesis=_SENTENCE))
            if proposed:
                hypothesis = proposed["hypothesis"]
            if tries == TRIES:
                break
            known = {"history": history, "hypothesis": hypothesis, "task": _VERIFY}
            verdict = self._ask(_REFLECT, known, record(valid={"type": "boolean"}, feedback=_SENTENCE)) or {}
            if verdict.get("valid"):
                break
            feedback = verdict.get("feedback", "")
        return hypothesis

    def _call(self, query: MptQuery, memory: str) -> Answer:
        tool = self.tools.tool(query.tool)
        request = [f"{message['role']}: {message['content']}" for message in query.messages]
        known = {
            "today": TODAY.date(),
            "memory": memory,
            "tool": tool.name,
            "arguments": {path: a.domain.values or a.domain.type for path, a in tool.arguments.items()},
            "request": request,
        }
        return Answer(self._ask(_CALL, known, {**tool.schema, "additionalProperties": False}), memory)

    def _ask(self, instructions: str, data: object, schema: Mapping[str, Any]) -> Any:
        return attempt(
            self.llm, lambda: ask_json(self.llm, instructions, data, schema, max_tokens=MAX_TOKENS)
        )

    def _texts(self, history: Sequence[PastSession]) -> list[str]:
        texts = (session.text(self.dialogues) for session in history)
        return [text for text in texts if text]


def bm25(texts: Sequence[str], request: str, k1: float = 1.5, b: float = 0.75) -> Callable[[str], float]:
    """How well each of ``texts`` matches a request, by Okapi BM25."""
    bags = {text: _bag(text) for text in texts}
    holding = Counter(word for bag in bags.values() for word in bag)
    usual = max(sum(bag.total() for bag in bags.values()), 1) / max(len(bags), 1)
    rarity = {w: math.log(1 + (len(bags) - holding[w] + 0.5) / (holding[w] + 0.5)) for w in _bag(request)}

    def match(text: str) -> float:
        bag = bags[text]
        damping = k1 * (1 - b + b * bag.total() / usual)
        return sum(idf * bag[word] * (k1 + 1) / (bag[word] + damping) for word, idf in rarity.items())

    return match


def _bag(text: str) -> Counter[str]:
    return Counter(stems(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)))
