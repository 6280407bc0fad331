"""An MCP server that knows nothing of Penchant. mcp_proxy.py puts the proxy before it."""

from typing import Literal

from mcp.server import MCPServer

server = MCPServer("airline")


@server.tool()
def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to} for at most {max_price}."


if __name__ == "__main__":
    server.run()
