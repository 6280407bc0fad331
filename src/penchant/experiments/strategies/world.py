"""The tools that simulated users call, and their words in five languages."""

import json
from pathlib import Path
from typing import Any, NamedTuple

_WORDING = json.loads(Path(__file__).with_name("wording.json").read_bytes())

LANGUAGES: dict[str, str] = _WORDING["languages"]  # Each list of words is in this order.
OCCASION = "destination"  # Belongs to one request, however often it is repeated.


class Errand(NamedTuple):
    """A tool with one preference, which the call cannot run without."""

    tool: str
    argument: str
    topic: list[str]
    synonyms: list[str]  # Other words for the topic, in no order.
    request: list[str]
    values: dict[str, list[str]]

    def definition(self) -> dict[str, Any]:
        properties = {
            self.argument: {"type": "string", "enum": list(self.values)},
            OCCASION: {"type": "string"},
        }
        schema = {"type": "object", "properties": properties, "required": [self.argument]}
        return {"name": self.tool, "input_schema": schema}

    def line(self, language: str, act: str | None = None, value: str | None = None) -> str:
        """What a user says. With no value of theirs, it is the bare request."""
        place = list(LANGUAGES).index(language)
        if value is None or act not in _WORDING["lines"]:
            return self.request[place]
        template: str = _WORDING["lines"][act][place]
        return template.format(request=self.request[place], value=self.values[value][place])


TOPICS = {tool: Errand(tool, **entry) for tool, entry in _WORDING["tools"].items()}
TOOLS = [topic.definition() for topic in TOPICS.values()]
