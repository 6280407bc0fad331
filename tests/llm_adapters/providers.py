"""A server on loopback that keeps each provider's documented rules, and answers in its wire format.

The model behind it is a function from a prompt and a schema to a value. The first segment of a request's
path names the provider.
"""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEYS = {
    "OPENAI_API_KEY": "openai-secret",
    "AZURE_API_KEY": "azure-secret",
    "ANTHROPIC_API_KEY": "anthropic-secret",
    "GEMINI_API_KEY": "gemini-secret",
    "AWS_ACCESS_KEY_ID": "AKIDEXAMPLE",
    "AWS_SECRET_ACCESS_KEY": "aws-secret",
    "AWS_REGION_NAME": "us-east-1",
}
THOUGHTS = {"low": 6000, None: 40_000}  # Tokens that a reasoning model spends, by the effort asked for.
IN_PROMPT = "The reply must follow this JSON Schema: "


class Refusal(Exception):
    def __init__(self, message, status=400, headers=None, details=None):
        self.message, self.status, self.headers, self.details = message, status, headers or {}, details


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict


def need(condition, message, status=400):
    if not condition:
        raise Refusal(message, status)


def nodes(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    children += [child for word in ("anyOf", "oneOf", "allOf") for child in schema.get(word, ())]
    for child in [*children, *([schema["items"]] if "items" in schema else ())]:
        yield from nodes(child)


def example(schema):
    """A plain value that fits a schema."""
    if "enum" in schema or "anyOf" in schema:
        return schema["enum"][0] if "enum" in schema else example(schema["anyOf"][-1])
    kind = schema.get("type", "string")
    kind = (kind if isinstance(kind, str) else kind[0]).lower()
    if kind == "object":
        return {name: example(part) for name, part in schema.get("properties", {}).items()}
    if kind == "array":
        return [example(schema.get("items", {}))]
    return {"string": "rain", "boolean": True, "null": None}.get(kind, schema.get("minimum", 1))


def openai_strict(schema, where):
    for node in nodes(schema):
        for word in {"uniqueItems", "oneOf", "allOf", "not", "if", "contains", "patternProperties"} & set(
            node
        ):
            raise Refusal(f"Invalid schema for {where}: '{word}' is not permitted.")
        need(
            {"type", "anyOf", "$ref"} & set(node),
            f"Invalid schema for {where}: schema must have a 'type' key.",
        )
        if node.get("type") == "object":
            is_whole = set(node.get("required", ())) == set(node.get("properties", ()))
            need(is_whole and node.get("additionalProperties") is False, f"Invalid schema for {where}: open.")


def claude_strict(schema):
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes(schema))
    need(unions <= 16, f"Schemas contains too many parameters with union types ({unions}; limit: 16).")
    for node in nodes(schema):
        need(
            {"type", "anyOf", "allOf", "$ref", "enum", "const"} & set(node), "Empty schema is not supported."
        )
        for word in {"oneOf", "not", "uniqueItems", "maxItems", "minimum", "maximum", "maxLength"} & set(
            node
        ):
            raise Refusal(f"output_config.format.schema: property '{word}' is not supported")
        is_closed = node.get("type") != "object" or node.get("additionalProperties") is False
        need(is_closed, "output_config.format.schema: 'additionalProperties' must be set to false")


def texts(value):
    """All the prompt's text in a request's messages."""
    if isinstance(value, dict):
        return texts([value.get(key) for key in ("content", "parts", "text")])
    return "\n".join(map(texts, value)) if isinstance(value, list) else value or ""


class Providers:
    """``faults`` are refusals to give first. ``requests`` and ``refusals`` hold what has happened."""

    def __init__(self, model):
        self.model, self.faults, self.requests, self.refusals = model, [], [], []

    def say(self, prompt, schema):
        if schema is None and IN_PROMPT in prompt:
            schema = json.JSONDecoder().raw_decode(prompt.partition(IN_PROMPT)[2])[0]
        return "Hello" if schema is None else json.dumps(self.model(prompt, schema))

    def openai(self, request):
        need(request.headers.get("authorization") == "Bearer openai-secret", "Incorrect API key", 401)
        return self._chat(request.body, thinks=bool(re.match(r"o\d|gpt-5", request.body["model"])))

    def azure(self, request):
        need(request.headers.get("api-key") == "azure-secret", "Access denied: invalid subscription key", 401)
        return self._chat(request.body, thinks="/thinker/" in request.path)

    def compatible(self, request):
        """Ollama's OpenAI-compatible route, on which the context cannot be set."""
        reply = self._chat(request.body, thinks=False)
        reply["usage"]["prompt_tokens"] = min(reply["usage"]["prompt_tokens"], 4096)
        return reply

    def _chat(self, body, thinks):
        for name in (name for name in ("max_tokens", "logprobs", "temperature") if thinks and name in body):
            hint = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
            raise Refusal(f"Unsupported parameter: '{name}' is not supported with this model.{hint}")
        need(thinks or "reasoning_effort" not in body, "Unrecognized request argument: reasoning_effort")
        cap = body.get("max_completion_tokens") or body.get("max_tokens") or 10**5
        need(thinks or cap <= 16_384 or cap == 10**5, "max_tokens is too large")
        shape = body.get("response_format", {}).get("json_schema", {})
        for part in [shape, *(tool["function"] for tool in body.get("tools", ()))]:
            if part.get("strict"):
                openai_strict(part.get("schema") or part["parameters"], f"response_format '{part['name']}'")
        prompt, spent = texts(body["messages"]), THOUGHTS[body.get("reasoning_effort")] * thinks
        message = {
            "role": "assistant",
            "content": self.say(prompt, shape.get("schema")) if cap > spent else "",
        }
        usage = {
            "prompt_tokens": len(prompt) // 4,
            "completion_tokens": min(cap, spent) + 10,
            "total_tokens": 0,
        }
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [
                {"index": 0, "finish_reason": "stop" if cap > spent else "length", "message": message}
            ],
            "usage": usage | {"completion_tokens_details": {"reasoning_tokens": min(cap, spent)}},
        }

    def anthropic(self, request):
        body = request.body
        need(request.headers.get("x-api-key") == "anthropic-secret", "invalid x-api-key", 401)
        need(body["messages"][0]["role"] == "user" and "max_tokens" in body, "messages: malformed")
        need("thinking" not in body or body.get("temperature", 1) == 1, "`temperature` may only be set to 1")
        schema = (body.get("output_format") or body.get("output_config", {}).get("format") or {}).get(
            "schema"
        )
        strict = [tool["input_schema"] for tool in body.get("tools", ()) if tool.get("strict")]
        for enforced in filter(None, [schema, *strict]):
            claude_strict(enforced)
        prompt, forced = (
            texts([body.get("system"), body["messages"]]),
            body.get("tool_choice", {}).get("name"),
        )
        if forced:
            answer = json.loads(self.say(prompt, body["tools"][0]["input_schema"]))
            block = {"type": "tool_use", "id": "toolu_1", "name": forced, "input": answer}
        else:
            block = {"type": "text", "text": self.say(prompt, schema)}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [block],
            "stop_reason": "tool_use" if forced else "end_turn",
            "usage": {"input_tokens": len(prompt) // 4, "output_tokens": 10},
        }

    def gemini(self, request):
        body, settings = request.body, request.body.get("generationConfig", {})
        need("gemini-secret" in request.path + request.headers.get("x-goog-api-key", ""), "API key not valid")
        tools = [f for tool in body.get("tools", ()) for f in tool.get("function_declarations", ())]
        for node in (node for tool in tools for node in nodes(tool.get("parameters", {}))):
            for word in {"additionalProperties", "uniqueItems", "$ref"} & set(node):
                raise Refusal(f'Invalid JSON payload received. Unknown name "{word}"')
        effort = settings.get("thinkingConfig", {})
        is_low = effort.get("thinkingLevel") == "low" or 0 <= effort.get("thinkingBudget", -1) <= 2048
        spent, prompt = (
            THOUGHTS["low" if is_low else None],
            texts([body.get("system_instruction"), body["contents"]]),
        )
        loops = "gemini-3" in request.path and settings.get("temperature") == 0
        if loops or settings.get("max_output_tokens", 65_536) <= spent:
            candidate = {"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}
        else:
            text = self.say(prompt, settings.get("response_json_schema") or settings.get("response_schema"))
            candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        usage = {
            "promptTokenCount": len(prompt) // 4,
            "candidatesTokenCount": 10,
            "thoughtsTokenCount": spent,
        }
        return {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": spent}}

    def bedrock(self, request):
        body, signature = request.body, request.headers.get("authorization", "")
        need(signature.startswith("AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/"), "Invalid API Key format", 403)
        prompt, tools = texts([body.get("system"), body["messages"]]), body.get("toolConfig", {})
        shape = body.get("outputConfig", {}).get("textFormat", {}).get("structure", {}).get("jsonSchema")
        if shape:
            claude_strict(json.loads(shape["schema"]))
        if "tool" in tools.get("toolChoice", {}):
            spec = tools["tools"][0]["toolSpec"]
            answer = json.loads(self.say(prompt, spec["inputSchema"]["json"]))
            block = {"toolUse": {"toolUseId": "t1", "name": spec["name"], "input": answer}}
        else:
            block = {"text": self.say(prompt, shape and json.loads(shape["schema"]))}
        return {
            "output": {"message": {"role": "assistant", "content": [block]}},
            "stopReason": "tool_use" if "toolUse" in block else "end_turn",
            "usage": {"inputTokens": len(prompt) // 4, "outputTokens": 10, "totalTokens": 0},
            "metrics": {"latencyMs": 1},
        }

    def ollama(self, request):
        body = request.body
        if request.path.endswith("/api/show"):
            return {"template": "tools", "model_info": {"llama.context_length": 131_072}}
        context = body.get("options", {}).get("num_ctx", 4096)
        prompt = texts(body["messages"])[-4 * context :]  # Without a word.
        message = {"role": "assistant", "content": self.say(prompt, body.get("format"))}
        counts = {"prompt_eval_count": len(prompt) // 4, "eval_count": 10}
        return {"model": body["model"], "message": message, "done": True, "done_reason": "stop", **counts}

    def respond(self, request):
        self.requests.append(request)
        try:
            if self.faults:
                raise self.faults.pop(0)
            return 200, {}, getattr(self, request.path.split("/")[1])(request)
        except Refusal as refusal:
            self.refusals.append(refusal.message)
            error = {"message": refusal.message, "code": refusal.status, "details": refusal.details}
            return (
                refusal.status,
                refusal.headers,
                {"type": "error", "error": error, "message": refusal.message},
            )


@contextmanager
def hosting(model=lambda prompt, schema: example(schema)):
    """Yields the ``Providers``, with their address as ``url``."""
    providers = Providers(model)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, more, reply = providers.respond(Request(self.path, headers, body))
            data = json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **more,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        providers.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield providers
        finally:
            server.shutdown()
            thread.join()
