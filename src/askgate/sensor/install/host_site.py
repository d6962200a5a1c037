"""Turns what a host's module asks for into pieces of files."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from askgate.errors import RunError, UsageError
from askgate.sensor import hosts
from askgate.sensor.hosts.base import Host
from askgate.sensor.install.json_hooks import JsonHooks, Keys
from askgate.sensor.install.pieces import GuideBlock, HostMark, OwnFile, Piece, PromptFile
from askgate.sensor.install.text_hooks import PreCommitHook, TomlHooks
from askgate.sensor.ledger.project import FORGE
from askgate.sensor.prompts.commands import COMMANDS, SKILLS, Prompt
from askgate.sensor.prompts.guide import callout
from askgate.support import json_tree
from askgate.support.edited_file import EditedFile
from askgate.support.front_matter import SKILL_FILE, with_front_matter
from askgate.support.yaml_nodes import parse_yaml

HooksPiece = TypeVar("HooksPiece", JsonHooks, TomlHooks)

ON_PATH = "askgate"
_HARMLESS_COMMANDS = ("open", "answer", "list")


class HostSite:
    """A `Site` that collects `pieces`. Without `project` it is the user's level."""

    def __init__(
        self, host: Host, project: Path | None, cwd: Path, *, program: str | None = None, allow: bool = False
    ) -> None:
        self.host = host
        self.is_project = project is not None
        self.level = "project" if project else "user"
        self.root = project or Path.home()
        self.cwd = cwd.resolve()
        self.user_folder = user_folder(host)
        self.folder = project / host.project_folder if project else self.user_folder
        self.instructions_folder = project or self.user_folder
        self.pieces: list[Piece] = []
        self.has_permission_rule = False
        # A project's files are committed, so they hold no path of this machine.
        self._program = program or (ON_PATH if project else own_path())
        self._allow = allow
        host.wire(self)
        if project and not any(piece.is_hook for piece in self.pieces):
            self.pieces.append(
                HostMark(project / FORGE / "hosts" / host.name, f"# The guide is also for {host.title}.")
            )

    def pending(self) -> list[str]:
        from askgate.sensor.hosts.desktop import missing_notifier

        steps = self.host.pending(self) + (missing_notifier() if self.host.channel == "desktop" else [])
        if self.is_project and self.pieces and not shutil.which(ON_PATH):
            steps.append("Put askgate on PATH: without it a project's hooks stay quiet.")
        return steps

    def advice(self) -> list[str]:
        return self.host.advice(self)

    def turn_end_command(self, flags: str = "") -> str:
        return self._command("clarify-gate", flags)

    def witness_command(self, when: str, flags: str = "") -> str:
        return self._command("clarify-witness", f"--when {when} {flags}")

    def _command(self, name: str, flags: str, ending: str = " || exit 1") -> str:
        """A shell that cannot start askgate exits 126 or 127, which Gemini CLI would take as "block"."""
        words = filter(None, (name, "--hook", self.host.name, flags.strip(), "--from", self.level))
        guard = f"command -v {ON_PATH} >/dev/null || exit 0; " if self._program == ON_PATH else ""
        return f"{guard}{shlex.quote(self._program)} {' '.join(words)}{ending}"

    def hook_groups(self, path: Path, end_of_turn: str, before: str, after: str, flags: str = "") -> None:
        self.json_hook(path, ("hooks", end_of_turn), self._group(self.turn_end_command(flags)))
        for event, when in ((before, "before"), (after, "after")):
            group = {"matcher": "|".join(self.host.question_tools)} | self._group(self.witness_command(when, flags))
            self.json_hook(path, ("hooks", event), group)

    def context_hooks(self, path: Path, flags: str = "", **events: str) -> None:
        for when, event in events.items():
            self.json_hook(path, ("hooks", event), self._group(self.witness_command(when, flags)))

    def _group(self, command: str) -> dict[str, object]:
        name = {"name": "askgate"} if self.host.names_hooks else {}
        return {"hooks": [{"type": "command", "command": command} | name]}

    def json_hook(self, path: Path, keys: Keys, item: object, version: object = None) -> None:
        piece = self._piece_for(JsonHooks, path)
        piece.hooks[keys] = item
        piece.version = version

    def toml_hook(self, path: Path, **table: str) -> None:
        self._piece_for(TomlHooks, path).tables.append(table)

    def pre_commit_hook(self, path: Path) -> None:
        script = self._command("clarify-gate", "", "; exit 0")  # Here even 1 would stop the commit.
        self.pieces.append(PreCommitHook(path, f"sh -c {shlex.quote(script)}"))

    def plugin(self, path: Path, template: str) -> None:
        text = (Path(hosts.__file__).with_name("plugins") / template).read_text("utf-8")
        for name, value in (("__LEVEL__", self.level), ("__ASKGATE__", self._program)):
            text = text.replace(name, json.dumps(value, ensure_ascii=False))
        self.pieces.append(OwnFile(path, text, is_hook=True))

    def permission(self, path: Path, keys: Keys, rule: str) -> None:
        self.has_permission_rule = True
        if self._allow:
            for program in dict.fromkeys((ON_PATH, shlex.quote(self._program))):
                rules = [(keys, rule.format(f"{program} clarify {name}")) for name in _HARMLESS_COMMANDS]
                self._piece_for(JsonHooks, path).rules += rules

    def guide_in(self, path: Path) -> None:
        self.pieces.append(GuideBlock(path))

    def guide_file(self, path: Path, front_matter: str = "") -> None:
        self.pieces.append(OwnFile(path, with_front_matter(front_matter, callout())))

    def commands(self, folder: Path, pattern: str) -> None:
        for prompt in COMMANDS:
            path = folder / pattern.format(prompt.name)
            self.pieces.append(
                PromptFile(path, self._toml(prompt) if path.suffix == ".toml" else self._markdown(prompt))
            )

    def skills(self, folder: Path, *, with_commands: bool = False) -> None:
        named = {prompt.name: prompt for prompt in SKILLS}
        named |= {f"askgate-{prompt.name}": prompt for prompt in COMMANDS if with_commands}
        for name, prompt in named.items():
            self.pieces.append(PromptFile(folder / name / SKILL_FILE, self._markdown(prompt, f"name: {name}\n")))

    def has_json_extensions(self, path: Path) -> bool:
        try:
            json.loads(EditedFile(path).text)
        except (UsageError, ValueError):
            return bool(self.read(path))
        return False

    def read(self, path: Path) -> dict[str, Any]:
        try:
            text = EditedFile(path).text
            if path.suffix == ".toml":
                return tomllib.loads(text)
            data = parse_yaml(text, "").plain() if path.suffix == ".yaml" else json_tree.parse(text, "").data
        except (UsageError, tomllib.TOMLDecodeError):
            return {}
        return data if isinstance(data, dict) else {}

    def _body(self, prompt: Prompt) -> str:
        return prompt.body(shlex.quote(self._program), witnessed=self.host.witnesses)

    def _markdown(self, prompt: Prompt, fields: str = "") -> str:
        body = self._body(prompt)
        return with_front_matter(f"{fields}description: {json.dumps(prompt.description)}", body)

    def _toml(self, prompt: Prompt) -> str:
        body = self._body(prompt).replace("\\", "\\\\").replace('"""', '""\\"')
        return f'description = {json.dumps(prompt.description)}\nprompt = """\n{body}"""\n'

    def _piece_for(self, kind: type[HooksPiece], path: Path) -> HooksPiece:
        for piece in self.pieces:
            if isinstance(piece, kind) and piece.path == path:
                return piece
        self.pieces.append(created := kind(path))
        return created


def own_path() -> str:
    """This askgate's executable, for hosts whose PATH may not have it."""
    started_as = [sys.argv[0]] if os.path.basename(sys.argv[0]) == ON_PATH else []
    for candidate in (*started_as, os.path.join(sysconfig.get_path("scripts"), ON_PATH), ON_PATH):
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise RunError("the `askgate` executable was not found", "Install askgate with pip, pipx or uv.")


def user_folder(host: Host) -> Path:
    if chosen := os.environ.get(host.user_folder_variable):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    if host.user_folder.startswith(".config/") and (config := os.environ.get("XDG_CONFIG_HOME")):
        return Path(config, host.user_folder.removeprefix(".config/"))
    return Path(os.environ.get(host.home_variable) or Path.home()).absolute() / host.user_folder
