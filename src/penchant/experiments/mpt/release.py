"""The parts of the MPT release that a method may see: the tools, and each user's past sessions."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, brief
from penchant.tools import Catalogue, load_tools, open_text

Message = dict[str, str]


class PastCall(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]

    def __str__(self) -> str:
        listed = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in self.arguments.items())
        return f"{self.tool}({', '.join(listed)})"


class PastSession(NamedTuple):
    messages: Sequence[Message]
    calls: Sequence[PastCall]

    def text(self, dialogue: bool = True) -> str:
        said = [f"{message['role']}: {message['content']}" for message in self.messages if dialogue]
        return "\n".join([*said, *map(str, self.calls)])


class MptQuery(NamedTuple):
    """A request to answer with a call. Choosing the tool is not part of the task."""

    tool: str
    messages: Sequence[Message]


def read_tools(folder: Path) -> Catalogue:
    with reading(folder / "schema_all.json") as tools:
        return load_tools(tools)


def read_histories(folder: Path) -> dict[str, list[PastSession]]:
    with reading(folder / "users.json") as users:
        return {
            str(user["example_id"]): [
                PastSession(
                    messages_of(session["dialogue"]), [parse_call(call) for call in session["api_call"]]
                )
                for session in user["sessions"]
            ]
            for user in users
        }


def messages_of(turns: Sequence[Mapping[str, Any]]) -> list[Message]:
    """Keep only the words of each turn, without the annotation of what it states."""
    return [{"role": turn["role"].lower(), "content": turn["message"]} for turn in turns]


def parse_call(text: str) -> PastCall:
    """Read ``Tool(name="value")`` without running it."""
    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Call(func=ast.Name(id=tool), args=[], keywords=named) if all(k.arg for k in named):
                return PastCall(tool, {str(k.arg): ast.literal_eval(k.value) for k in named})
    except (SyntaxError, ValueError, RecursionError):
        pass
    raise InvalidInput(f'{brief(text)} is not a call such as Tool(name="value").')


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    """A JSON file's content. Whatever it turns out to lack is reported under the file's name."""
    if not path.is_file():
        raise InvalidInput(f"{path.parent} is not in the layout of the MPT release: it has no {path.name}.")
    try:
        with open_text(path) as stream:
            content = json.load(stream)
        yield content
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"an entry has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InvalidInput(f"{path} is not in the layout of the MPT release: {problem}.") from None
