"""A stdio MCP server that stands in for WorkBuddy's scheduler: it appends each call to the file named by argv[1].

The real tool's schema and result are not published; these follow its users' reports.
"""

import json
import sys

from mcp_server import serve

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


def call(name, arguments):
    with open(sys.argv[1], "a") as calls:
        print(json.dumps(arguments), file=calls)
    return "Automation saved."


if __name__ == "__main__":
    serve("connector-proxy", [TOOL], call)
