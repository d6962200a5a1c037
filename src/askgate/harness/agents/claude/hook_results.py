"""The effect of a hook's exit code and output. Claude Code reports them, but not whether it obeyed them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from askgate.harness.agents.claude.messages import HookResponse
from askgate.support.json_text import parse_json

_CANNOT_BLOCK = ("SessionStart", "SessionEnd", "Setup", "Notification", "SubagentStart", "PostCompact", "StopFailure")
_REFUSED_OUTPUT = ("Hook JSON output validation failed", "Failed to run:")
_DENIAL = re.compile(r'"(?:permissionDecision|decision|behavior)"\s*:\s*"(?:deny|block)"')
_CANNOT_START = (126, 127)  # A shell's exit codes for a command that is not executable, or not there.
# Python and dash exit with 2 for a missing script, which the agent takes for a block.
_NO_SCRIPT = re.compile(
    r"\S*python[\d.]*: can't open file |(?:/bin/)?(?:da)?sh: 0: (?i:can't|cannot) open "
    r"|(?:/bin/)?(?:ba)?sh: (?:\d+|-c: line \d+): (?i:syntax error)"
    r"|node:internal/modules(?s:.*)Cannot find module (?s:.*)requireStack: \[\]"
)


def could_not_run(hook: HookResponse, plugins: Sequence[Path]) -> bool:
    if hook.outcome != "error":
        return False
    first_line = hook.stderr.partition("\n")[0]
    in_own_script = first_line.startswith(tuple(f"{plugin}/" for plugin in plugins))
    is_broken = in_own_script and "syntax error" in first_line.lower()
    return hook.exit_code in _CANNOT_START or is_broken or bool(_NO_SCRIPT.match(hook.stderr))


def blocked(hook: HookResponse) -> bool:
    if hook.hook_name.partition(":")[0] in _CANNOT_BLOCK or hook.stderr.startswith(_REFUSED_OUTPUT):
        return False
    with suppress(ValueError):
        match parse_json(hook.stdout):
            case {"decision": "block"} | {"hookSpecificOutput": {"permissionDecision": "deny"}}:
                return True
            case {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}}:
                return True
    return hook.exit_code == 2


def printed_a_denial(hook: HookResponse) -> bool:
    return bool(_DENIAL.search(hook.stdout))
