"""Errors as typed JSON, and every other response."""

import json
import logging
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from penchant.errors import NO_LLM, InvalidInput, LLMError, PenchantError, RuleConflict, StoreError

log = logging.getLogger("penchant")


class Unauthorized(PenchantError):
    """There is no bearer token, or it is wrong."""


class Forbidden(PenchantError):
    """It takes the admin's token."""


class TooLarge(PenchantError):
    """The body is past the size limit."""


STATUSES = {
    Unauthorized: 401,
    Forbidden: 403,
    RuleConflict: 409,
    TooLarge: 413,
    InvalidInput: 422,
    LLMError: 424,
    StoreError: 503,
}
_OF_ROUTING = {404: "NotFound", 405: "MethodNotAllowed"}


def respond(data: Any, status: int = 200, headers: Any = None) -> Response:
    """JSON in ASCII, since a user's text may hold half a surrogate pair."""
    plain = json.loads(json.dumps(data), parse_constant=str)  # A NaN that was sent comes back as text.
    return Response(json.dumps(plain), status, headers, "application/json")


def fault(error: Exception) -> Response:
    if isinstance(error, RequestValidationError) and error.errors()[0]["type"] == "json_invalid":
        error = InvalidInput("The body is not valid JSON.")
    if isinstance(error, RequestValidationError):  # Without the input, which its own text would quote.
        problems = (
            f"{'.'.join(map(str, found['loc'][1:])) or 'The body'}: {found['msg']}"
            for found in error.errors()[:5]
        )
        error = InvalidInput("; ".join(problems))
    if isinstance(error, HTTPException):
        name = _OF_ROUTING.get(error.status_code)
        return _typed(name or "InvalidInput", error.detail, error.status_code if name else 422, error.headers)
    if isinstance(error, StoreError):  # Its text may name a file or a server.
        log.error("%s", error)
        error = StoreError("The store cannot be used now. The server's log says why.")
    if type(error) not in STATUSES and not isinstance(error, InvalidInput):
        return _typed("InternalError", "The request failed. The server's log says why.", 500)
    if isinstance(error, LLMError):
        error = LLMError(str(error).replace(NO_LLM, "needs a language model. Start the server with --llm."))
    kind = type(error) if type(error) in STATUSES else InvalidInput
    headers = {"WWW-Authenticate": "Bearer"} if kind is Unauthorized else None
    more = {"rules": list(error.rules)} if isinstance(error, RuleConflict) else {}
    return _typed(kind.__name__, str(error), STATUSES[kind], headers, **more)


async def handle(request: Request, error: Exception) -> Response:
    return fault(error)


def _typed(kind: str, message: str, status: int, headers: Any = None, **more: Any) -> Response:
    return respond({"error": {"type": kind, "message": message, **more}}, status, headers)
