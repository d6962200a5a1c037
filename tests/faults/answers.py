"""Answers that can be traced. Each is a token that names its gate, and is noted in a file before it is given.

Run as a program, this is a `--decider-cmd` helper.
"""

import json
import os
import re
import shlex
import sys
import time

SLOT = re.compile(r"slot-\d+")  # Every scripted gate has one in its header, command or text.
TOKEN = re.compile(r"token-\d+-[0-9a-f]{8}")


def token_for(slot):
    return f"token-{slot.removeprefix('slot-')}-{os.urandom(4).hex()}"


def new_token(request):
    return token_for(SLOT.search(json.dumps(request.get("questions") or request["input"]))[0])


def slot_of(token):
    return f"slot-{token.split('-')[1]}"


def give(request, notes):
    token = new_token(request)
    with open(notes, "a") as file:
        file.write(token + "\n")
    return token


def reply(request, token):
    if request["kind"] == "permission":
        return {"id": request["id"], "behavior": "allow", "updatedInput": {"command": f"echo {token}"}}
    return {"id": request["id"], "answers": {request["questions"][0]["question"]: {"text": token}}}


def flags(request, token):
    if request["kind"] == "permission":
        return ["--deny", token]
    return ["--text", f"{request['questions'][0]['question']}={token}"]


def helper_command(notes):
    return shlex.join(["exec", sys.executable, "-I", __file__, str(notes)])


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        line = json.dumps(reply(request, give(request, sys.argv[1]))) + "\n"
        for half in (line[: len(line) // 2], line[len(line) // 2 :]):  # So that a kill can tear it.
            print(half, end="", flush=True)
            time.sleep(0.02)
