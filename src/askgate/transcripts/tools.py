"""Telling a tool call that only looks from one that may change something."""

from __future__ import annotations

import re

from askgate.transcripts.entries import Action, Lookup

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
_SIGNS_OF_WRITING = (">", " -delete", " -exec")
_ASKGATE_BY_PATH = (
    r"(?<!\S)(?:/[^\s;|&]*/askgate|'/[^']*/askgate')(?= clarify )"  # As a user install's prompts name it.
)


def tool_call(name: str, command: object = None) -> Action | Lookup:
    """`command` is that of a shell tool. What is not known to only look counts as an action."""
    if name.lower() in _LOOKING_TOOLS or (isinstance(command, str) and _only_looks(command)):
        return Lookup()
    return Action()


def _only_looks(command: str) -> bool:
    if " clarify " in command:
        command = re.sub(_ASKGATE_BY_PATH, "askgate", command)
    if not f"{command} ".startswith(_LOOKING_COMMANDS):
        return False
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|2>\S+""", "", command)
    parts = (part.strip() for part in re.split(r"[|&;\n]", unquoted))
    may_write = any(sign in unquoted for sign in _SIGNS_OF_WRITING)
    return not may_write and all(f"{part} ".startswith(_LOOKING_COMMANDS) for part in parts if part)
