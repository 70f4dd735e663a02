"""An MCP server that reads and writes files."""

from pathlib import Path

from mcp_server import serve


def tool(name, *fields):
    properties = {field: {"type": "string"} for field in fields}
    return {"name": name, "description": name, "inputSchema": {"type": "object", "properties": properties}}


def call(name, arguments):
    path = Path(arguments["path"])
    if name == "write_file":
        path.write_text(arguments["content"])
    return path.read_text()


if __name__ == "__main__":
    serve("files", [tool("write_file", "path", "content"), tool("read_file", "path")], call)
