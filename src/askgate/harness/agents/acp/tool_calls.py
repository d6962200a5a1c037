"""A tool call, pieced together from an agent's updates and put in Claude Code's terms.

One set of names lets one permission policy, and one scenario, work for every agent.
"""

import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from askgate.gates.question_tool import SUPPLIED_QUESTION_TOOL
from askgate.gates.types import WEB_FETCH, Json, Question
from askgate.harness.agents.acp.presets import QUESTION_SERVER
from askgate.transcripts.tools import COMMON_NAMES, PATH_KEYS, patch_actions

ASK = "AskUserQuestion"
FINISHED = ("completed", "failed")
_FILE_KINDS = {"read": "Read", "edit": "Edit"}


class AcpCall:
    def __init__(self, call_id: str, workspace: Path, servers: Sequence[str]) -> None:
        self.id = call_id
        self.status = "pending"
        self.kind = "other"
        self.title = ""
        self.meta: Json = {}
        self.raw_input: Json | None = None  # None where the agent does not tell.
        self.raw_output: Any = None
        self.parent: str | None = None  # The sub-agent's call, if we know of this one only from a request.
        self.announced = False
        self.gated = False  # A permission was asked for it.
        self.is_async = False  # A question that the model does not wait at.
        self.denial_message: str | None = None
        self.questions: tuple[Question, ...] | None = None  # As they were put to us.
        self.answer_keys: Sequence[str] = ()  # What else the agent calls each of those questions.
        self._own_name = ""
        self._content: list[Json] = []
        self._paths: list[str] = []
        self._printed = ""
        self._workspace = workspace
        self._servers = servers

    def update(self, fields: Json) -> None:
        self.meta |= (meta := fields.get("_meta") or {})
        self.title = fields.get("title") or self.title
        if self.kind == "other":
            self.kind = fields.get("kind") or self.kind
        # Qwen Code first names its `tool_call`, and then the tool that this leads to.
        self._own_name = meta.get("toolName") or self._own_name or fields.get("name") or self._implied_name()
        if not self.finished and fields.get("status") not in (None, "pending"):
            self.status = fields["status"]
        if isinstance(given := fields.get("rawInput"), dict):
            self.raw_input = (self.raw_input or {}) | given
        elif self.raw_input is None and self.status == "pending":
            self.raw_input = _json_object(_text(fields.get("content") or []))  # Kimi sends the input as text.
        self.raw_output = fields.get("rawOutput", self.raw_output)
        match fields:  # OpenCode calls a command completed however it ended.
            case {"status": "completed", "rawOutput": {"metadata": {"exit": code}}} if code != 0:
                self.status = "failed"
        self._content = fields.get("content") or ([] if self.finished else self._content)
        self._printed += (meta.get("terminal_output_delta") or {}).get("data", "")
        places = [*(fields.get("locations") or ()), *(fields.get("content") or ())]
        self._paths += [place["path"] for place in places if "path" in place]

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    @property
    def mcp_tool(self) -> tuple[str, str] | None:
        """The server and the tool, if it is an MCP server's."""
        if self.meta.get("is_mcp_tool_call") and self.raw_input:
            return self.raw_input["server"], self.raw_input["tool"]
        for server in self._servers if self.kind != "execute" else ():
            if found := re.fullmatch(rf"(?:mcp_+)?{re.escape(server)}_+([\w-]+)", self._own_name):
                return server, found[1]
        return None

    @property
    def is_ours(self) -> bool:
        return self.mcp_tool == (QUESTION_SERVER, SUPPLIED_QUESTION_TOOL)

    @property
    def name(self) -> str:
        if self.is_ours or self.questions:
            return ASK
        if self.mcp_tool:
            return "mcp__{}__{}".format(*self.mcp_tool)
        if self.kind == "execute":
            return "Bash"
        if self._own_name in COMMON_NAMES:
            return COMMON_NAMES[self._own_name]
        if self._patch_actions() or (self.kind in _FILE_KINDS and self._files()):
            return "Write" if self._creates_file() else _FILE_KINDS.get(self.kind, "Edit")
        if self.kind == "fetch" and "url" in self._given:
            return WEB_FETCH
        return self._own_name or self.title or self.kind

    @property
    def input(self) -> Json:
        given = dict(self._given)
        if self.meta.get("is_mcp_tool_call"):
            return dict(given.get("arguments") or {})
        if self.parent and self.raw_input is None:  # A summary, which may be cut short, is all there is.
            return {"description": _text(self._content) or self.title}
        match self.name:
            case "Bash":
                command = given.get("command") or self.title
                return given | {"command": command if isinstance(command, str) else shlex.join(command)}
            case "Read" | "Write" | "Edit":
                return {key: value for key, value in given.items() if key not in PATH_KEYS} | self._file_input()
            case "Skill":
                quoted = re.match(r'"([^"]+)"', self.title)  # Gemini CLI tells nothing but a title.
                return {"skill": given.pop("name", quoted[1] if quoted else self.title)} | given
        return {"description": self.title} if self.raw_input is None else given

    @property
    def output(self) -> str:
        raw = self.raw_output
        if isinstance(raw, dict) and isinstance(raw.get("result"), dict):  # An MCP result, whole.
            raw = _text(raw["result"].get("content") or [])
        plain = raw if isinstance(raw, str) else json.dumps(raw, ensure_ascii=False) if raw else ""
        return _text(self._content) or self._printed or plain

    @property
    def _given(self) -> Json:
        return self.raw_input or {}

    def _patch_actions(self) -> list[tuple[str, str]]:
        """Each action and file of an `apply_patch`, through which OpenCode changes files with a GPT model."""
        return patch_actions(str(self._given.get("patchText", "")))

    def _implied_name(self) -> str:
        """The tool's name, from the start of the call's id in Gemini CLI, or else from its first title."""
        found = re.match(r"([a-z][\w-]*?)__", self.id) or re.fullmatch(r"([\w-]+)", self.title)
        return found[1] if found else ""

    def _files(self) -> list[str]:
        given = [*(path.strip() for _, path in self._patch_actions()), *map(self._given.get, PATH_KEYS)]
        paths = [path for path in (*self._paths, *given) if path and isinstance(path, str)]
        return list(dict.fromkeys(os.path.join(self._workspace, os.path.expanduser(path)) for path in paths))

    def _creates_file(self) -> bool:
        if actions := self._patch_actions():
            return all(action == "Add File" for action, _ in actions)
        diffs = [block for block in self._content if block.get("type") == "diff"]
        return bool(diffs) and all(diff.get("oldText") is None for diff in diffs)

    def _file_input(self) -> Json:
        """The files of the call. A policy judges by `file_path`, so one outside the workspace comes first."""
        inside = self._workspace.resolve()
        files = sorted(self._files(), key=lambda file: Path(os.path.realpath(file)).is_relative_to(inside))
        diffs = [block for block in self._content if block.get("type") == "diff"]
        fields: Json = {"content": diffs[0].get("newText")} if diffs and self.name == "Write" else {}
        if files:
            fields["file_path"] = files[0]
        return fields | ({"file_paths": files} if len(files) > 1 else {})


def _text(blocks: list[Json]) -> str:
    inner = (block.get("content", block) for block in blocks)
    return "\n".join(block["text"] for block in inner if block.get("type") == "text")


def _json_object(text: str) -> Json | None:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    return None
