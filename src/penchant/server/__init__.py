"""The engine and the gate over HTTP, for agents in any language. It keeps nothing between two requests."""

from penchant.errors import optional

optional("fastapi", "server")

from penchant.server.access import Tokens  # noqa: E402
from penchant.server.app import create_app, openapi  # noqa: E402

__all__ = ["Tokens", "create_app", "openapi"]
