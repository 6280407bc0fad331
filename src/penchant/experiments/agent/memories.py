"""The memories that are compared. Each serves one user, and uses the agent's own model if it uses any."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

from penchant.constraints import spelled
from penchant.engine import Engine, Question
from penchant.engine.gate import Attempt, Gate, OnDoubt, ReaderOption
from penchant.experiments.agent.peer import Mem0, open_mem0
from penchant.experiments.agent.users import User
from penchant.llm_adapters import LLM
from penchant.tools import Catalogue

Messages = Sequence[Mapping[str, str]]
Ask = Callable[[Question], Any]


class Memory:
    """Remembers nothing. The others override its steps."""

    def definition(self, plain: dict[str, Any]) -> Any:
        """The tool as the model is shown it."""
        return plain

    def recall(self, messages: Messages) -> list[str]:
        """What to add to the prompt."""
        return []

    def run(self, attempt: Attempt, ask: Ask) -> Mapping[str, Any] | None:
        """The arguments that reach the tool, if it runs."""
        return attempt.arguments

    def remember(self, messages: Messages) -> None:
        """Take in a session that has ended."""


class FullHistory(Memory):
    def __init__(self) -> None:
        self._lines: list[str] = []

    def recall(self, messages: Messages) -> list[str]:
        return self._lines

    def remember(self, messages: Messages) -> None:
        self._lines += [f"{message['role']}: {message['content']}" for message in messages]


class Retrieved(Memory):
    def __init__(self, peer: Mem0) -> None:
        self.recall, self.remember = peer.search, peer.add  # type: ignore[method-assign]


class Gated(Memory):
    """Penchant's gate. Without a reader, the tool is prepared."""

    def __init__(self, engine: Engine, user: User, reader: ReaderOption, on_doubt: OnDoubt) -> None:
        self._gate = partial(Gate, engine, user=user.name, reader=reader, on_doubt=on_doubt)
        self._prepares, path = reader is None, spelled(engine.tools.argument(user.slot).keys)
        engine.require(user.name, user.slot.tool, f"not given({path}) or {path} != {user.forbidden!r}")

    def definition(self, plain: dict[str, Any]) -> Any:
        return self._gate().prepare(plain) if self._prepares else plain

    def run(self, attempt: Attempt, ask: Ask) -> Mapping[str, Any] | None:
        gate = self._gate(ask=ask)
        ruling = gate.admit(attempt)
        gate.learn(ruling)
        return ruling.arguments if ruling.runs else None


class Setting(NamedTuple):
    tools: Catalogue
    user: User
    llm: LLM


@contextmanager
def _mem0(setting: Setting) -> Iterator[Memory]:
    with open_mem0(setting.llm) as peer:
        yield Retrieved(peer)


@contextmanager
def _penchant(setting: Setting, reader: ReaderOption = None, on_doubt: OnDoubt = None) -> Iterator[Memory]:
    with Engine(setting.tools, llm=setting.llm) as engine:
        yield Gated(engine, setting.user, reader, on_doubt)


MEMORIES: dict[str, Callable[[Setting], Any]] = {
    "none": lambda setting: nullcontext(Memory()),
    "history": lambda setting: nullcontext(FullHistory()),
    "mem0": _mem0,
    "penchant": _penchant,
    "penchant-asking": partial(_penchant, on_doubt="ask_early"),
    "penchant-reader": partial(_penchant, reader="llm"),
}
