"""The hosts' tools: what Claude Code calls each, and which calls only look."""

import re
from collections.abc import Mapping

_OWN_NAMES = {
    "AskUserQuestion": ("ask_user_question", "ask_user", "question", "request_user_input"),
    "Agent": ("agent", "task", "subagent", "invoke_agent"),
    "Bash": ("exec_command", "shell"),
    "Glob": ("glob", "list_directory"),
    "Grep": ("grep", "grep_search"),
    "Skill": ("skill", "activate_skill"),
    "TodoWrite": ("todowrite", "todo_write", "write_todos", "TodoList"),
    "WebFetch": ("webfetch", "web_fetch", "FetchURL"),
    "WebSearch": ("websearch", "web_search", "google_web_search"),
    "Write": ("write", "write_file"),
}
COMMON_NAMES = {own: name for name, owns in _OWN_NAMES.items() for own in (name, *owns)}
PATH_KEYS = ("file_path", "filePath", "filepath", "path")

_LOOKING_TOOLS = frozenset(
    (
        *("read", "grep", "glob", "ls", "list", "lsp", "webfetch", "websearch", "toolsearch", "view_image"),
        *("read_file", "read_many_files", "list_directory", "grep_search", "web_fetch", "google_web_search"),
        *("todowrite", "write_todos", "update_plan", "update_topic", "taskcreate", "taskupdate", "tasklist"),
        *("taskget", "taskoutput", "wait_agent", "enterplanmode", "exitplanmode", "enter_plan_mode", "exit_plan_mode"),
        *("skill", "activate_skill"),
    )
)
_LOOKING_COMMANDS = (
    *("ls ", "cat ", "head ", "tail ", "grep ", "rg ", "find ", "wc ", "pwd ", "cd ", "which ", "sed -n "),
    *("git status ", "git log ", "git diff ", "git show ", "askgate clarify ", "echo "),
    *("gh pr view ", "gh pr list ", "gh pr diff ", "gh pr checks ", "gh issue view ", "gh repo view ", "gh run view "),
)
_OWN_NOTES = r"/\.claude/(?:plans|projects/[^/]+/memory)/"
_SIGNS_OF_WRITING = (">", " -delete", " -exec")
_ASKGATE_BY_PATH = (
    r"(?<!\S)(?:/[^\s;|&]*/askgate|'/[^']*/askgate')(?= clarify )"  # As a user install's prompts name it.
)


def patch_actions(patch: str) -> list[tuple[str, str]]:
    """What a patch in OpenAI's format does, such as `Add File`, with each path."""
    return re.findall(r"(?m)^\s*\*\*\* (\w+ File|Move to):(.+)", patch)


def deed_of(name: str, command: str, arguments: Mapping[str, object]) -> str:
    if command:
        return f"ran: {command}"
    patched = [path.strip() for text in arguments.values() if isinstance(text, str) for _, path in patch_actions(text)]
    path = _path_in(arguments) or ", ".join(patched)
    return f"edited: {path}" if path and re.search("(?i)edit|write|replace|patch|^exec$", name) else f"called: {name}"


def _path_in(arguments: Mapping[str, object]) -> str:
    return next((path for key in PATH_KEYS if isinstance(path := arguments.get(key), str)), "")


def only_looks(name: str, command: str, arguments: Mapping[str, object]) -> bool:
    """Whether a call is known to only read, or to keep the agent's own notes. `command` is that of a shell tool."""
    if name.lower() in _LOOKING_TOOLS or str(arguments.get("subagent_type")).lower() in ("explore", "plan"):
        return True
    if "/.claude/" in (path := _path_in(arguments)):
        return re.search(_OWN_NOTES, path) is not None
    if " clarify " in command:
        command = re.sub(_ASKGATE_BY_PATH, "askgate", command)
    if not f"{command} ".startswith(_LOOKING_COMMANDS):
        return False
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|2>\S+""", "", command)
    parts = (part.strip() for part in re.split(r"[|&;\n]", unquoted))
    may_write = any(sign in unquoted for sign in _SIGNS_OF_WRITING)
    return not may_write and all(f"{part} ".startswith(_LOOKING_COMMANDS) for part in parts if part)
