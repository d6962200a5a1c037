"""Telling a tool call that only looks from one that may change something."""

from __future__ import annotations

import re

from askgate.sensor.transcripts.entries import Action, Lookup

_LOOKING_TOOLS = frozenset(
    (
        *("read", "grep", "glob", "ls", "list", "lsp", "webfetch", "websearch", "toolsearch", "view_image"),
        *("read_file", "read_many_files", "list_directory", "grep_search", "web_fetch", "google_web_search"),
        *("todowrite", "write_todos", "update_plan", "update_topic", "taskcreate", "taskupdate", "tasklist"),
        *("taskget", "taskoutput", "wait_agent", "enterplanmode", "exitplanmode", "enter_plan_mode", "exit_plan_mode"),
    )
)
_LOOKING_COMMANDS = (
    *("ls ", "cat ", "head ", "tail ", "grep ", "rg ", "find ", "wc ", "pwd ", "cd ", "which ", "sed -n "),
    *("git status ", "git log ", "git diff ", "git show ", "askgate clarify "),
)


def tool_call(name: str, command: object = None) -> Action | Lookup:
    """`command` is that of a shell tool. What is not known to only look counts as an action."""
    if name.lower() in _LOOKING_TOOLS or (isinstance(command, str) and _only_looks(command)):
        return Lookup()
    return Action()


def _only_looks(command: str) -> bool:
    if not f"{command} ".startswith(_LOOKING_COMMANDS):
        return False
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|2>\S+""", "", command)
    parts = (part.strip() for part in re.split(r"[|&;\n]", unquoted))
    return ">" not in unquoted and all(f"{part} ".startswith(_LOOKING_COMMANDS) for part in parts if part)
