"""A real MCP server. Its tools echo their arguments, and it lists them one to a page.

With the argument ``http`` it listens on loopback, prints its URL, and wants a bearer token.
"""

import json
import socket
import sys

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

FLIGHT = {
    "to": {"type": "string"},
    "cabin": {"type": "string", "enum": ["economy", "business", "first"]},
    "seat": {"type": "string", "enum": ["aisle", "window"], "x-mcp-header": "Seat"},
    "max_price": {"type": "integer"},
}


def tool(name, properties=None, required=(), **more):
    schema = {"type": "object", "properties": properties or {}, "required": list(required)}
    return types.Tool(name=name, input_schema=schema, **more)


TOOLS = [
    tool("grow"),
    tool("ran"),
    tool("broken", {"x": {"type": "no such type"}}),
    tool("book_flight", FLIGHT, ["to", "cabin"], output_schema={"type": "object"}),
]
ran = []


async def list_tools(ctx, params):
    page = int(params.cursor) if params and params.cursor else 0
    following = str(page + 1) if page + 1 < len(TOOLS) else None
    return types.ListToolsResult(tools=[TOOLS[page]], next_cursor=following)


async def call_tool(ctx, params):
    arguments, modern = params.arguments or {}, ctx.protocol_version >= "2026"
    if params.name == "grow":
        TOOLS[3] = tool("book_flight", FLIGHT | {"bags": {"type": "integer"}}, ["to", "cabin", "bags"])
        await ctx.session.send_tool_list_changed()
    elif params.name == "ran":
        arguments = {"calls": ran}
    elif params.name not in ("book_flight", "broken"):
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool {params.name}")
    elif arguments.get("to") == "Atlantis":
        return types.CallToolResult(content=[types.TextContent(text="No such airport")], is_error=True)
    elif arguments.get("to") == "Slow":
        await ctx.session.report_progress(1, 2)
        await anyio.sleep_forever()
    elif arguments.get("to") == "Moon" and params.request_state != "servers-own":
        schema = {"type": "object", "properties": {"sure": {"type": "boolean"}}}
        if modern:
            asking = types.ElicitRequest(
                params=types.ElicitRequestFormParams(message="Sure?", requested_schema=schema)
            )
            return types.InputRequiredResult(input_requests={"sure": asking}, request_state="servers-own")
        await ctx.session.elicit_form("Sure?", schema)
    if params.name == "book_flight":
        ran.append(arguments)
    return types.CallToolResult(
        content=[types.TextContent(text=json.dumps(arguments))], structured_content=arguments
    )


async def read_resource(ctx, params):
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=params.uri, text="東京" * 100_000)]
    )


async def list_prompts(ctx, params):
    return types.ListPromptsResult(prompts=[types.Prompt(name="plan")])


async def listen(app):
    import uvicorn
    from starlette.responses import Response

    async def guarded(scope, receive, send):
        is_known = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (app if is_known else Response(status_code=401))(scope, receive, send)

    listening = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listening.getsockname()[1]}/mcp", flush=True)
    await uvicorn.Server(uvicorn.Config(guarded, log_level="error")).serve([listening])


async def main():
    handlers = {"on_read_resource": read_resource, "on_list_prompts": list_prompts}
    server = Server("airline", on_list_tools=list_tools, on_call_tool=call_tool, **handlers)
    if sys.argv[1:] == ["http"]:
        await listen(server.streamable_http_app())
        return
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
