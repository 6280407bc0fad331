"""Who may ask, and how much they may send. Both are settled before a body is parsed."""

from dataclasses import dataclass, field
from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from penchant.errors import InvalidInput
from penchant.server.faults import Forbidden, TooLarge, Unauthorized, fault

PUBLIC = ("/health", "/openapi.json")
RETURNS = ("/answer", "/learn", "/release")  # A ruling holds its attempt, so these may be larger.


@dataclass(frozen=True)
class Tokens:
    """The agent's bearer token, and the admin's, without which no rule can be lifted."""

    agent: str = field(repr=False)
    admin: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, token in (("PENCHANT_TOKEN", self.agent), ("PENCHANT_ADMIN_TOKEN", self.admin)):
            if token is not None and not _is_well_formed(token):
                raise InvalidInput(
                    f"Set {name} to a secret of ASCII characters, as from `openssl rand -hex 32`."
                )
        if self.agent == self.admin:
            raise InvalidInput(
                "PENCHANT_ADMIN_TOKEN must differ from PENCHANT_TOKEN, or agents could lift rules."
            )

    def is_admin(self, authorization: str) -> bool:
        """Does the header hold the admin's token, or the agent's? Raises ``Unauthorized`` for neither."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer":
            for is_admin, known in ((True, self.admin), (False, self.agent)):
                if known and compare_digest(token.strip().encode(), known.encode()):
                    return is_admin
        raise Unauthorized("Send the server's token, as in: Authorization: Bearer TOKEN.")


def _is_well_formed(token: str) -> bool:
    """Is it one word of printable ASCII?"""
    return token.isascii() and token.isprintable() and token.split() == [token]


def need_admin(is_admin: bool, deed: str) -> None:
    if not is_admin:
        raise Forbidden(f"{deed} needs the token in the server's PENCHANT_ADMIN_TOKEN.")


class AccessMiddleware:
    """Checks the token and reads the body, up to its limit."""

    def __init__(self, app: ASGIApp, tokens: Tokens, max_body: int) -> None:
        self._app, self._tokens, self._max_body = app, tokens, max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].removeprefix(scope.get("root_path", "")) in PUBLIC:
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        try:
            is_admin = self._tokens.is_admin(headers.get("authorization", ""))
            limit = self._max_body * (3 if scope["path"].endswith(RETURNS) else 1)
            waiting = [await _body(headers, receive, limit)]
        except (Unauthorized, TooLarge) as error:
            return await fault(error)(scope, receive, send)

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        # Every body is JSON, also where a client such as curl calls it a form.
        others = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        scope.setdefault("state", {})["is_admin"] = is_admin
        return await self._app(scope, replay, send)


async def _body(headers: Headers, receive: Receive, limit: int) -> Message:
    announced, body = headers.get("content-length", ""), bytearray()
    while max(len(body), int(announced) if announced.isdecimal() else 0) <= limit:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= limit:
            return {**message, "body": bytes(body)}
    raise TooLarge(f"The body is past the limit of {limit:,} bytes.")
