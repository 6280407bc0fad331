"""Reaching the server: a child process on stdio, or an address over Streamable HTTP."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from penchant.errors import InvalidInput, brief
from penchant.integrations.mcp.wire import Peer

GRACE = 5  # Seconds that a server has to exit, once its input has ended and again once it is told to.

Server = str | Sequence[str]  # A URL, or a command's words.

_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [ -~]*", re.ASCII)


class Upstream(NamedTuple):
    peer: Peer
    end: Callable[[], int]  # Returns the exit status.


@contextmanager
def reached(server: Server, headers: Mapping[str, str] | None) -> Iterator[Upstream]:
    words = [server] if isinstance(server, str) else list(server)
    if len(words) == 1 and _URL.fullmatch(str(words[0])):
        from penchant.integrations.mcp.remote import connected

        with connected(words[0], _checked(headers or {})) as peer:
            yield Upstream(peer, lambda: _hang_up(peer))
        return
    if isinstance(server, str) or not words:
        raise InvalidInput(f"The server must be a URL or a list of its command's words, not {brief(server)}.")
    if headers:
        raise InvalidInput("Headers are for a server with a URL.")
    process = _started(words)
    assert process.stdin is not None and process.stdout is not None
    peer = Peer("server", process.stdout, process.stdin)
    try:
        yield Upstream(peer, lambda: _end(process, peer))
    finally:
        _end(process, peer)


def _checked(headers: Mapping[str, str]) -> Mapping[str, str]:
    for name, value in headers.items():
        if not (isinstance(value, str) and _HEADER.fullmatch(f"{name}: {value}")):  # It may be a secret.
            raise InvalidInput(f"The header {brief(name)} must be one line of ASCII text.")
    return headers


def _hang_up(server: Peer) -> int:
    server.close()
    return 0


def _started(command: Sequence[str]) -> subprocess.Popen[bytes]:
    try:
        program = shutil.which(command[0]) or command[0]  # On Windows, npx is npx.cmd.
        return subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise InvalidInput(f"The server {brief(command[0])} cannot be started: {error.strerror}.") from error


def _end(process: subprocess.Popen[bytes], server: Peer) -> int:
    for step in (server.close, process.terminate, process.kill):
        step()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
            break
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
