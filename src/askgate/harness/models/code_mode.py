"""Codex's current models reach most tools through one tool, `exec`, which runs JavaScript."""

import json
import re

from askgate.gates.tool_results import SUPPLIED_QUESTION_TOOL
from askgate.harness.models.conversation import RequestedCall, Tool

EXEC = "exec"
# Those that `shell` and `ask` turns need. A request does not declare them.
NESTED_TOOLS = (Tool("exec_command", {"properties": {"cmd": {}}}, EXEC), Tool(SUPPLIED_QUESTION_TOOL, {}, EXEC))
_HEAD = '// @exec: {"yield_time_ms": 604800000}\nconst call = '  # A gate may stay open for long.
_TAIL = r""";
const tool = ALL_TOOLS.find(({ name }) => name === call.name || name.endsWith(`__${call.name}`));
const result = await tools[tool?.name ?? call.name](call.input);
text(result?.output ?? result?.content?.map((part) => part.text).join("\n") ?? result);
"""


def program_for(call: RequestedCall) -> str:
    """A script gives a free-form tool, such as `exec` itself or `apply_patch`, its text as `input`."""
    given = call.input["input"] if call.input.keys() == {"input"} and call.name in (EXEC, "apply_patch") else call.input
    return str(given) if call.name == EXEC else _HEAD + json.dumps({"name": call.name, "input": given}) + _TAIL


def call_in(call_id: str, program: str) -> RequestedCall:
    found = re.fullmatch(f"{re.escape(_HEAD)}(.*){re.escape(_TAIL)}", program)
    match json.loads(found[1]) if found else None:
        case {"name": name, "input": dict(arguments)}:
            return RequestedCall(call_id, name, arguments)
    return RequestedCall(call_id, EXEC, {"input": program})
