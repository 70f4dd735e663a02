"""The least of an MCP server on stdio."""

import json
import sys


def serve(name, tools, call):
    """`call(tool, arguments)` returns the text of a call's result."""
    for message in map(json.loads, sys.stdin.buffer):
        params = message.get("params")
        match message["method"]:
            case "initialize":
                info = {"name": name, "version": "0"}
                version = params["protocolVersion"]
                reply = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}}
            case "tools/list":
                reply = {"result": {"tools": tools}}
            case "tools/call":
                reply = {"result": {"content": [{"type": "text", "text": call(params["name"], params["arguments"])}]}}
            case _:
                reply = {"error": {"code": -32601, "message": "Method not found"}}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
