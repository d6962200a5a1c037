"""Recording a long conversation, in which the agent sends its whole history with every request."""

import json
import os
import sys
import time
from pathlib import Path

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.server import serve
from benchmarks.kit import Figure, run, scratch
from tests.kit import ROOT
from tests.kit.projects import write_project
from tests.kit.stand_in import write_stand_in

TURNS = 2000
# A stand-in, since the real agent takes many minutes over so many turns. Its requests have the real one's shape.
AGENT = f"""
import urllib.request
sys.path.insert(0, {str(ROOT)!r})
from benchmarks.recording import requests

for number, body in enumerate(requests()):
    urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body).read()
    call = {{"type": "tool_use", "id": f"toolu_{{number}}", "name": "Bash", "input": {{"command": "echo 42"}}}}
    send(type="assistant", message={{"content": [call]}})
    tool_result(call["id"])
finish()
"""
OWN_TIME = "import sys, time; from askgate.cli.app import run; code = run(sys.argv[1:]); print(time.process_time())"


def requests():
    tools = [{"name": f"Tool{number}", "description": "word " * 350, "input_schema": {}} for number in range(20)]
    tools.append({"name": "Bash", "input_schema": {"properties": {"command": {}}, "required": ["command"]}})
    messages = [{"role": "user", "content": "Go"}, {"role": "system", "content": "word " * 4000}]
    head = {"model": "m", "stream": True, "system": "word " * 1000, "tools": tools, "messages": messages}
    start = json.dumps(head).encode().removesuffix(b"]}")
    for number in range(TURNS):
        yield start + b"]}"
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {"command": "echo 42"}}
        result = {"tool_use_id": call["id"], "type": "tool_result", "content": "42", "is_error": False}
        for role, block in (("assistant", call), ("user", result)):
            start += b"," + json.dumps({"role": role, "content": [block]}).encode()


class Provider:
    def respond(self, request):
        call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "echo 42"}}
        return anthropic.message_response([call], "tool_use", {}, "m", stream=True, message_id="msg_1")


def seconds_to_parse() -> float:
    seconds = 0.0
    for body in requests():
        start = time.process_time()
        json.loads(body)
        seconds += time.process_time() - start
    return seconds


def seconds_to_record(folder: Path, *flags: str, **variables: str) -> float:
    scenario = write_project(folder, [{"shell": "echo 42"} for _ in range(TURNS)], prompt="Go", session=None)
    environment = os.environ | write_stand_in(folder, AGENT) | variables
    done = run(sys.executable, "-c", f"{OWN_TIME}; sys.exit(code)", "record", scenario, *flags, env=environment)
    assert len(json.loads((folder / "cassettes/report.cassette.json").read_text())["responses"]) == TURNS
    return float(done.stdout)


def measure() -> list[Figure]:
    with scratch() as folder, serve(Provider()) as url:
        live = seconds_to_record(folder, "--no-model-script", ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="dummy")
        scripted = seconds_to_record(folder)
    parse = seconds_to_parse()
    return [
        Figure(f"`record` of 2,000 turns, {model}: processor", seconds, "s", 2 * parse, parse, "parsing its requests")
        for model, seconds in (("through the proxy", live), ("on a model script", scripted))
    ]
