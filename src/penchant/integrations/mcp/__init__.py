"""A proxy in front of any MCP server, over stdio. It speaks JSON-RPC itself, and needs no SDK."""

from penchant.integrations.mcp.process import list_tools, serve

__all__ = ["list_tools", "serve"]
