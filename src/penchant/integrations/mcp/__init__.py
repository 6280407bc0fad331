"""A proxy on stdio in front of any MCP server. It needs the SDK only to reach one over HTTP."""

from penchant.integrations.mcp.serving import list_tools, serve

__all__ = ["list_tools", "serve"]
