"""A stdio MCP server that stands in for WorkBuddy's scheduler: it appends each call to the file named by argv[1].

The real tool's schema and result are not published; these follow its users' reports.
"""

import json
import sys

TEXT_FIELDS = ("mode", "id", "name", "prompt", "scheduleType", "scheduledAt", "status")
TOOL = {
    "name": "automation_update",
    "description": "Create, update, view or delete an automation.",
    "inputSchema": {
        "type": "object",
        "properties": {name: {"type": "string"} for name in TEXT_FIELDS} | {"cwds": {}},
        "required": ["mode"],
    },
}


def answer(method, params):
    match method:
        case "initialize":
            info = {"name": "connector-proxy", "version": "0"}
            return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
        case "tools/list":
            return {"tools": [TOOL]}
        case "tools/call":
            with open(sys.argv[1], "a") as calls:
                print(json.dumps(params["arguments"]), file=calls)
            return {"content": [{"type": "text", "text": "Automation saved."}]}
    return None


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin.buffer):
        if "id" in message:
            result = answer(message["method"], message.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
