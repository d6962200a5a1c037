"""The known names of tools, input fields and skills, for finding typos in assertions and rules."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from askgate.gates.patterns import is_expression, names_tool, search
from askgate.support.text import nearest

# Claude Code's tools, whose names askgate gives to every agent's, with the fields of their input where those are known.
TOOLS: dict[str, str] = {
    "Agent": "description prompt subagent_type model effort run_in_background isolation name resume",
    "AskUserQuestion": "questions answers annotations metadata",
    "Bash": "command timeout description run_in_background dangerouslyDisableSandbox allowed_domains",
    "Edit": "file_path old_string new_string replace_all",
    "Read": "file_path offset limit pages allow_large",
    "Skill": "skill args",
    "WebFetch": "url prompt",
    "WebSearch": "query allowed_domains blocked_domains",
    "Write": "file_path content",
    "Glob": "pattern path",
    "Grep": "pattern path glob type output_mode multiline head_limit offset context -A -B -C -i -n -o",
    **dict.fromkeys(("CronCreate", "CronDelete", "CronList", "EnterPlanMode", "EnterWorktree", "ExitPlanMode"), ""),
    **dict.fromkeys(("ExitWorktree", "ListAgents", "LSP", "Monitor", "MultiEdit", "NotebookEdit", "PowerShell"), ""),
    **dict.fromkeys(("ListMcpResourcesTool", "ReadMcpResourceTool", "ReportFindings", "ScheduleWakeup"), ""),
    **dict.fromkeys(("SendMessage", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate"), ""),
    **dict.fromkeys(("TodoWrite", "ToolSearch", "Workflow"), ""),
}
_ONE_GROUP = r"\^?\((?:\?:)?([^()]*)\)\$?"


class Typo(NamedTuple):
    message: str
    hint: str


class Names(NamedTuple):
    """What is known to exist, beside `TOOLS`."""

    tools: Collection[str] = ()
    skills: Collection[str] = ()
    has_every_tool: bool = False  # The agent has no other tools, except those of MCP servers.
    has_other_folders: bool = False  # The workspace starts with more than outputs/ and uploads/.

    def unknown_tools(self, pattern: str) -> list[str]:
        """Those of the pattern's alternatives that name no known tool."""
        known = (*TOOLS, *self.tools)
        unknown = (part for part in _alternatives(pattern) if part and part not in known)
        return [part for part in unknown if not any(names_tool(part, tool) for tool in known)]

    def tool_typo(self, pattern: str) -> Typo | None:
        for part in self.unknown_tools(pattern):
            if hint := self._meant_tool(part):
                return Typo(f"there is no tool {part}", hint)
        return None

    def field_typo(self, pattern: str, field: str) -> Typo | None:
        """The typo in a field's name, if the pattern names nothing but tools whose fields are known."""
        inputs = [fields for tool, fields in TOOLS.items() if names_tool(pattern, tool)]
        if not inputs or not all(inputs) or self.unknown_tools(pattern):
            return None
        fields = dict.fromkeys(" ".join(inputs).split())
        if field in fields:
            return None
        return Typo(f"the input of {pattern} has no field `{field}`", f"Its fields are: {', '.join(fields)}.")

    def call_typo(self, tool: str, fields: Iterable[str]) -> Typo | None:
        return self.tool_typo(tool) or next(filter(None, (self.field_typo(tool, field) for field in fields)), None)

    def skill_typo(self, pattern: str) -> Typo | None:
        spellings = [name for skill in self.skills for name in (skill, skill.rpartition(":")[2])]
        for part in _alternatives(pattern):
            if not re.fullmatch(r"[\w:/, -]+", part) or any(search(part, skill) for skill in self.skills):
                continue
            if "," in part:
                return Typo(f"no skill matches {part}", "Put `|` between names, with no spaces.")
            if guess := near_miss(part.strip("/ "), spellings):
                return Typo(f"no skill matches {part}", f"Did you mean {guess}?")
        return None

    def _meant_tool(self, name: str) -> str | None:
        known = (*TOOLS, "Task", *self.tools)
        if (rule := re.fullmatch(r"(\w+)\(.*\)", name)) and rule[1] in known:
            return "For a call's input, write `{tool: Bash, input: {command: PATTERN}}`."
        words = re.split(r"[\s,;/]+", name)
        if len(words) > 1 and ("," in name or all(word in known for word in filter(None, words))):
            return "Put `|` between names, with no spaces."
        if re.fullmatch(r"mcp__[^\W_]+(?:[-_][^\W_]+)*", name):
            return f"For every tool of a server, write {name}__*."
        if guess := near_miss(name, known):
            return f"Did you mean {guess}?"
        may_be_a_part = not name.startswith("mcp__") and is_expression(name)
        whole = next((tool for tool in known if may_be_a_part and search(name, tool)), None)
        return whole and f"A pattern must match a whole name, and this matches only a part of {whole}."


def near_miss(word: str, known: Iterable[str]) -> str | None:
    """The name that differs from `word` only by a typo."""
    alike = [name for name in known if abs(len(name) - len(word)) <= 2]
    return nearest(word, alike, cutoff=max(0.75, 1 - 2 / max(len(word), 1)))


def _alternatives(pattern: str) -> list[str]:
    inner = group[1] if (group := re.fullmatch(_ONE_GROUP, pattern)) else pattern
    return [pattern] if re.search(r"[(\[]|\\\|", inner) else inner.split("|")
