"""A real MCP server, whose SDK converts the arguments of generated tools. It logs what their bodies get."""

import json
import pickle
import sys
from functools import partial
from pathlib import Path

from mcp.server.mcpserver import MCPServer


def log(path, number, received):
    with path.open("a") as file:
        print(json.dumps([number, received]), file=file)


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))  # The cases are pickled from ``tests``.
    folder, server = Path(sys.argv[1]), MCPServer("generated")
    for number, case in enumerate(pickle.loads((folder / "cases").read_bytes())):
        server.add_tool(case.function(partial(log, folder / "received", number)), name=f"act_{number}")
    server.run()
