"""An MCP server whose one tool asks for a form. It speaks the protocol by hand, to start quickly."""

import json
import sys

FORM = {"type": "object", "properties": {"size": {"type": "string"}}, "required": ["size"]}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def order():
    send(id="form", method="elicitation/create", params={"message": "Which size?", "requestedSchema": FORM})
    return json.loads(sys.stdin.readline())["result"]["content"]["size"]


def reply(method):
    match method:
        case "initialize":
            return {"result": HELLO | {"serverInfo": {"name": "shop", "version": "1"}}}
        case "tools/list":
            return {"result": {"tools": [{"name": "order", "inputSchema": {"type": "object"}}]}}
        case "tools/call":
            return {"result": {"content": [{"type": "text", "text": f"ordered {order()}"}]}}
    return {"error": {"code": -32601, "message": "unknown method"}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            send(id=message["id"], **reply(message["method"]))
