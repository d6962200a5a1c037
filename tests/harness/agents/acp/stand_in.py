"""An agent for the faults that no real one can be made to show. It plays the steps in a JSON file."""

import json
import os
import subprocess
import sys
from pathlib import Path

from askgate.support.files import MIB


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def play(step, record):
    match step:
        case {"update": update}:
            send(method="session/update", params={"sessionId": "s", "update": update})
        case {"request": method, "params": params}:
            send(id="r", method=method, params={"sessionId": "s"} | params)
            if step.get("wait", True):
                record.write_text(sys.stdin.readline())
        case {"notify": method, "params": params}:
            send(method=method, params=params)
        case "flood":
            print("x" * (64 * MIB + 1), flush=True)
        case "die":
            subprocess.Popen(["sleep", "600"])  # It keeps stdout open.
            print("out of memory", file=sys.stderr, flush=True)
            os._exit(3)


def main(steps_file):
    logins, refused = json.loads(os.environ.get("LOGINS", "[]")), os.environ.get("NEEDS_LOGIN_FOR")
    for message in map(json.loads, sys.stdin):
        match message.get("method"):
            case "initialize":
                send(id=message["id"], result={"protocolVersion": 1, "authMethods": logins})
            case "authenticate" if message["params"]["methodId"] == "works":
                refused = None
                send(id=message["id"], result={})
            case method if method and method in (refused, "authenticate"):
                send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
            case "session/new":
                send(id=message["id"], result={"sessionId": "s"})
            case "session/set_mode":
                send(id=message["id"], result={})
            case "session/prompt":
                for step in json.loads(steps_file.read_text()):
                    play(step, steps_file.with_name("reply.json"))
                send(id=message["id"], result={"stopReason": "end_turn"})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
