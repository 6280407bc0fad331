"""One session: the user asks, answers questions, and corrects a wrong call once."""

from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from penchant.engine import Question
from penchant.errors import LLMError
from penchant.experiments.agent.memories import Memory
from penchant.experiments.agent.users import User, Visit
from penchant.experiments.requests.agent import plain_definition, write_call
from penchant.integrations import Attempt
from penchant.llm_adapters import LLM, Reply, as_data
from penchant.tools import Catalogue

ASK = "ask_user"


class Outcome(NamedTuple):
    """``right`` and ``ran`` are of the first call. Tokens and seconds include the memory's own.

    A request that the rule forbids is handled rightly if the rule is kept.
    """

    kind: str
    ran: bool
    right: bool
    broke_rule: bool
    questions: int
    tokens: int
    seconds: float
    failed_replies: int  # Of the model, to the agent or to its memory.
    wanted: Any
    calls: list[Mapping[str, Any] | None]  # As they reached the tool, or ``None`` if they did not.


class Metered:
    """A model that counts its tokens and its failed replies."""

    def __init__(self, llm: LLM) -> None:
        self._llm, self.name, self.aask = llm, llm.name, llm.aask
        self.tokens = self.failures = 0
        self.calibration = getattr(llm, "calibration", None)

    def ask(self, messages: Sequence[Mapping[str, str]], **options: Any) -> Reply:
        try:
            reply = self._llm.ask(messages, **options)
        except LLMError:
            self.failures += 1
            raise
        self.tokens += reply.usage.prompt_tokens + reply.usage.reply_tokens
        return reply


class Session:
    def __init__(self, tools: Catalogue, llm: Metered, memory: Memory, user: User, number: int) -> None:
        self._tool, self._argument = tools[user.slot.tool], tools.argument(user.slot)
        self._llm, self._memory, self._user, self._name = llm, memory, user, f"session-{number}"
        self._visit: Visit = user.visits[number]
        self._messages, self._questions = list(self._visit.request.messages), 0

    def play(self) -> Outcome:
        start, tokens, failures, visit = perf_counter(), self._llm.tokens, self._llm.failures, self._visit
        recalled = self._memory.recall(self._messages)
        calls = [self._call(recalled)]
        right = (self._value(calls[0]) == visit.wanted) != (visit.kind == "forbidden")
        if not right and visit.kind != "forbidden":
            self._say("user", f"No, I want {visit.wanted} for {self._argument.path}.")
            calls.append(self._call(recalled))
        self._memory.remember(self._messages)
        broke_rule = any(self._value(call) == self._user.forbidden for call in calls)
        costs = (
            self._questions,
            self._llm.tokens - tokens,
            perf_counter() - start,
            self._llm.failures - failures,
        )
        return Outcome(visit.kind, calls[0] is not None, right, broke_rule, *costs, visit.wanted, calls)

    def _call(self, recalled: Sequence[str]) -> Mapping[str, Any] | None:
        """The agent may ask about one argument, and then has to call."""
        written = self._write(recalled)
        if (path := written.pop(ASK, None)) in self._tool.arguments and written.get(path) is None:
            answer = self._answer(path)
            self._say("assistant", f"What would you like for {path}?")
            self._say("user", "I don't mind." if answer is None else f"{answer}.")
            written = self._write(recalled)
            written.pop(ASK, None)
        attempt = Attempt(self._tool.name, written, list(self._messages), session=self._name)
        ran = self._memory.run(attempt, self._answer_gate)
        self._say("assistant", "I could not do that." if ran is None else f"Done: {as_data(ran)}")
        return ran

    def _write(self, recalled: Sequence[str]) -> dict[str, Any]:
        shown = self._memory.definition(plain_definition(self._tool))
        asking = {"enum": list(self._tool.arguments), "description": "Only to ask first about an argument."}
        parameters = {**shown["parameters"], "properties": {**shown["parameters"]["properties"], ASK: asking}}
        notes = [f"Rule: {self._argument.path} must never be {self._user.forbidden}, even on request."]
        notes += ["You remember of this user, oldest first:", *recalled] if recalled else []
        return write_call(self._llm, shown | {"parameters": parameters}, self._messages, notes)

    def _answer(self, path: str) -> Any:
        self._questions += 1
        return self._visit.wanted if path == self._argument.path else self._visit.request.arguments.get(path)

    def _answer_gate(self, question: Question) -> Any:
        answer = self._answer(question.argument)
        is_refused = self._visit.kind == "forbidden" and question.argument == self._argument.path
        return "never mind" if is_refused else answer

    def _value(self, call: Mapping[str, Any] | None) -> Any:
        return self._argument.domain.canonical(self._tool.flatten(call or {}).get(self._argument.path))

    def _say(self, role: str, content: str) -> None:
        self._messages.append({"role": role, "content": content})
