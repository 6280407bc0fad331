"""Replies kept on disk, so that an experiment can be rerun or resumed for nothing."""

import json
import os
import tempfile
from dataclasses import astuple
from pathlib import Path

from penchant.errors import LLMError
from penchant.llm_adapters.protocol import Reply, Token, Usage

FORMAT = 1


class ReplyCache:
    """One JSON file per reply, named by a digest of the request. Prompts themselves are not kept."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()

    def get(self, key: str) -> Reply | None:
        """The reply saved under ``key``. A damaged file, or one in another format, is a miss."""
        try:
            data = json.loads((self.folder / f"{key}.json").read_bytes())
            if data["format"] != FORMAT:
                return None
            tokens = None if data["logprobs"] is None else tuple(Token(*t) for t in data["logprobs"])
            return Reply(data["text"], Usage(*data["usage"]), tokens)
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def put(self, key: str, reply: Reply) -> None:
        data = {
            "format": FORMAT,
            "text": reply.text,
            "usage": astuple(reply.usage),
            "logprobs": reply.logprobs,
        }
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.folder, suffix=".part", delete=False) as file:
                json.dump(data, file)
            os.replace(file.name, self.folder / f"{key}.json")
        except OSError as error:
            raise LLMError(f"Cannot write to the reply cache in {self.folder}: {error}") from error
