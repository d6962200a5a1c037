"""Codex's current models reach most tools through one tool, `exec`, which runs JavaScript."""

import json
import re

from askgate.gates.question_tool import SUPPLIED_QUESTION_TOOL
from askgate.harness.endpoints.conversation import Conversation, RequestedCall, Tool

EXEC = "exec"
# The tools behind `exec` that `shell` and `ask` turns need. A request does not declare them.
NESTED_TOOLS = (Tool("exec_command", {"properties": {"cmd": {}}}, EXEC), Tool(SUPPLIED_QUESTION_TOOL, {}, EXEC))
WAITING = "_waited_"  # In the id of a `wait` call, after the id of the call that it waits for.
_HEAD = '// @exec: {"yield_time_ms": 604800000}\nconst call = '  # A gate may stay open for long.
_TAIL = r""";
const tool = ALL_TOOLS.find(({ name }) => name === call.name || name.endsWith(`__${call.name}`));
const result = await tools[tool?.name ?? call.name](call.input);
text(result?.output ?? result?.content?.map((part) => part.text).join("\n") ?? result);
"""


def program_for(call: RequestedCall) -> str:
    """The JavaScript that makes the call. A free-form tool, such as `apply_patch`, has its text as `input`."""
    given = call.input["input"] if call.input.keys() == {"input"} and call.name in (EXEC, "apply_patch") else call.input
    return str(given) if call.name == EXEC else _HEAD + json.dumps({"name": call.name, "input": given}) + _TAIL


def wait_calls(conversation: Conversation, serial: int) -> list[RequestedCall]:
    """The calls that wait for the result of an `exec` that a user message has made return early."""
    last, wait = conversation.exchanges[-1], conversation.tools.get("wait")
    results = {call.id: last.results.get(call.id, "") for call in last.calls if call.name != EXEC}
    return [
        RequestedCall(f"{call_id}{WAITING}{serial}", wait.name, {"cell_id": found[1]}, wait.namespace)
        for call_id, result in results.items()
        if wait and (found := re.match(r"Script running with cell ID (\w+)", result))
    ]


def call_in(call_id: str, program: str) -> RequestedCall:
    found = re.fullmatch(f"{re.escape(_HEAD)}(.*){re.escape(_TAIL)}", program)
    match json.loads(found[1]) if found else None:
        case {"name": name, "input": dict(arguments)}:
            return RequestedCall(call_id, name, arguments)
    return RequestedCall(call_id, EXEC, {"input": program})
