"""The methods that need no prompt of their own: Penchant, and the most frequent value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from penchant.engine import Decision, Engine
from penchant.experiments.asking import attempt
from penchant.experiments.mpt.release import MptQuery, PastSession
from penchant.llm_adapters import LLM
from penchant.tools import Catalogue

# The dialogues reckon "tomorrow" from this day. The sessions have no dates, so they are put a day apart.
TODAY = datetime(2019, 3, 1, tzinfo=UTC)


class Answer(NamedTuple):
    """``memory`` is what the method tells the agent's model about the user."""

    arguments: Mapping[str, Any] | None  # ``None`` if the model gave no usable reply.
    memory: str


Method = Callable[[Sequence[PastSession], Sequence[MptQuery]], list[Answer]]


def penchant(tools: Catalogue, llm: LLM | None = None) -> Method:
    """The engine learns from the calls alone, and answers with ``best_guess``, since it cannot ask.

    With a model it reads the request through ``complete``. Without one, it knows only the tool.
    """
    engine = Engine(tools, llm=llm)

    def decide(query: MptQuery) -> Decision | None:
        if llm is None:
            return engine.decide("user", query.tool, at=TODAY)
        return attempt(llm, lambda: engine.complete("user", query.tool, messages=query.messages, at=TODAY))

    def answer(query: MptQuery) -> Answer:
        decision = decide(query)
        if decision is None:
            return Answer(None, "")
        return Answer(dict(decision.best_guess or {}), decision.prompt)

    def method(history: Sequence[PastSession], queries: Sequence[MptQuery]) -> list[Answer]:
        engine.forget("user")
        for number, session in enumerate(history):
            at = TODAY - timedelta(days=len(history) - number)
            for tool, arguments in session.calls:
                if tool in tools:
                    engine.observe("user", tool, arguments, session=str(number), at=at)
        return [answer(query) for query in queries]

    return method


def most_frequent(history: Sequence[PastSession], queries: Sequence[MptQuery]) -> list[Answer]:
    """Each argument's commonest value in the same tool. The later value wins a tie."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for call in reversed([call for session in history for call in session.calls]):
        for name, value in call.arguments.items():
            counts[call.tool][name][str(value)] += 1
    calls = ({name: seen.most_common(1)[0][0] for name, seen in counts[q.tool].items()} for q in queries)
    return [Answer(call, ", ".join(f"{name}={value}" for name, value in call.items())) for call in calls]
