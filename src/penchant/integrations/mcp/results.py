"""Results that the proxy writes or adds to, in forms that keep a tool's output schema."""

import threading
from datetime import UTC, datetime
from typing import Any

from cachetools import LRUCache

from penchant.integrations.mcp.wire import INVALID_PARAMS, Message, error, member, new_id

NOTE = "penchant"  # Its key in structured content.
MAX_TASKS = 1000
_RELATED_TASK = "io.modelcontextprotocol/related-task"


def held(message: str) -> Message:
    """An error result for the model to read. Unlike other results, it need not fit the output schema."""
    return {"content": [{"type": "text", "text": message}], "isError": True}


def plain_question(message: str, schema: Message) -> Message | None:
    """A question as an ordinary result, if the output schema has room for it."""
    result = held(message) | {"isError": False, "_meta": {"penchant/held": True}}
    if not schema:
        return result
    fitting = (content for content in ({NOTE: message}, {"result": message}) if _fits(content, schema))
    return next((result | {"structuredContent": content} for content in fitting), None)


def add_note(result: Message, note: str) -> None:
    result["_meta"] = member(result, "_meta") | {"penchant/note": note}
    if isinstance(result.get("content"), list):
        result["content"].append({"type": "text", "text": note})


def add_structured_note(result: Message, note: str, schema: Message) -> None:
    """Some clients show their model only the structured content. The note goes in if the schema allows."""
    structured = result.get("structuredContent")
    if isinstance(structured, dict) and NOTE not in structured and _fits(structured | {NOTE: note}, schema):
        structured[NOTE] = note


def with_room_for_note(definition: Message) -> Message:
    """A tool's definition whose output schema, if it is closed, also allows the note."""
    schema = member(definition, "outputSchema")
    if schema.get("additionalProperties", True) is True:
        return definition
    properties = {NOTE: {"type": "string"}, **member(schema, "properties")}
    return definition | {"outputSchema": schema | {"properties": properties}}


def _fits(content: Message, schema: Message) -> bool:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    try:
        return bool(Draft202012Validator(schema, registry=Registry()).is_valid(content))
    except Exception:  # The schema is the server's, and may be broken in any way.
        return False


class HeldTasks:
    """Calls that were to run as tasks and never reached the server. Each is a task that has ended."""

    def __init__(self) -> None:
        self._ended: LRUCache[str, tuple[Message, Message]] = LRUCache(MAX_TASKS)
        self._lock = threading.Lock()

    def add(self, result: Message) -> Message:
        """The result that announces the task."""
        now = datetime.now(UTC).isoformat()
        task = {"taskId": new_id(), "createdAt": now, "lastUpdatedAt": now, "ttl": None}
        task |= {"status": "failed" if result["isError"] else "completed"}
        task |= {"statusMessage": result["content"][0]["text"]}
        with self._lock:
            self._ended[str(task["taskId"])] = task, result
        return {"task": task}

    def respond(self, request: Any) -> Message | None:
        """The response to a request about one of these tasks, or ``None`` if it is about something else."""
        id = member(request, "params").get("taskId")
        with self._lock:
            found = self._ended.get(id) if isinstance(id, str) else None
        if found is None:
            return None
        task, result = found
        if request.get("method") == "tasks/result":
            return {"result": result | {"_meta": member(result, "_meta") | {_RELATED_TASK: {"taskId": id}}}}
        if request.get("method") == "tasks/get":
            return {"result": task}
        return error(INVALID_PARAMS, "The task has already ended.")
