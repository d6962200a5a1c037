"""Whether the skills and hooks under test really ran. Claude Code reports success in many cases where they did not."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from askgate.harness import events
from askgate.harness.agents.claude import messages, plugin_files
from askgate.harness.agents.claude.messages import HookResponse
from askgate.harness.events import Event
from askgate.harness.plugins import Plugin, typed_command
from askgate.support.json_text import parse_json
from askgate.support.text import nearest, one_line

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


def _could_not_run(hook: HookResponse, plugins: Sequence[Path]) -> bool:
    if hook.outcome != "error":
        return False
    first_line = hook.stderr.partition("\n")[0]
    in_own_script = first_line.startswith(tuple(f"{plugin}/" for plugin in plugins))
    is_broken = in_own_script and "syntax error" in first_line.lower()
    return hook.exit_code in _CANNOT_START or is_broken or bool(_NO_SCRIPT.match(hook.stderr))


def _has_blocked(hook: HookResponse) -> bool:
    if hook.hook_name.partition(":")[0] in _CANNOT_BLOCK or hook.stderr.startswith(_REFUSED_OUTPUT):
        return False
    with suppress(ValueError):
        match parse_json(hook.stdout):
            case {"decision": "block"} | {"hookSpecificOutput": {"permissionDecision": "deny"}}:
                return True
            case {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}}:
                return True
    return hook.exit_code == 2


def _printed_a_denial(hook: HookResponse) -> bool:
    return bool(_DENIAL.search(hook.stdout))


class LoadCheck:
    def __init__(self, plugins: Sequence[Path] = (), project: Path | None = None) -> None:
        """`project` is the workspace, if the agent loads its `.claude` folder."""
        self.prompt: str | None = None
        self.commands: list[messages.Command] = []
        self._plugins, self._project = plugins, project
        self._blocked = False
        self._model_was_called = False
        self._reported: set[tuple[str, type]] = set()

    @property
    def project_skills(self) -> list[str]:
        return Plugin(self._project / ".claude").skill_names if self._project else []

    def session_started(self, init: messages.Init) -> Iterator[Event]:
        for plugin in self._plugins:
            yield from plugin_files.mistakes_in_plugin(Plugin(plugin), init)
        if self._project:
            yield from plugin_files.mistakes_in_project(self._project, init)
        for server in (server for server in init.mcp_servers if server.status == "failed"):
            way_out = "; `session.mcp.plugin_servers: false` runs without it" * server.name.startswith("plugin:")
            yield events.LoadFailed(f"the agent had no tool of the MCP server {server.name}{way_out}")
        names = [plugin.name for plugin in init.plugins]
        for name in sorted({name for name in names if names.count(name) > 1}):
            yield events.warning(f"two plugins are named {name}, so one can hide the other's skills")

    def turn_started(self, init: messages.Init) -> Iterator[Event]:
        prompt, self.prompt = self.prompt, None
        if typed := typed_command(prompt or ""):
            yield from self._command(typed, init.slash_commands)

    def skill_called(self, name: str) -> Iterator[Event]:
        if hidden := self._hidden_by_builtin(name):
            yield events.LoadFailed(f"the model got Claude Code's own `{name}` in place of {hidden}; rename the skill")

    def skill_refused(self, name: str, result: str) -> Iterator[Event]:
        """A warning, and no failure, since the model may go on to call it by its full name."""
        if meant := self._plugin_command(name):
            reason = one_line(re.sub(r"</?tool_use_error>", "", result), 200)
            yield from self._once(events.warning(f"a call to `{name}` did not load {meant}: {reason}"), name)

    def settings_read(self, errors: list[messages.SettingsError]) -> Iterator[Event]:
        """A failure for each file that the agent dropped whole, with its rules and hooks, for one bad value."""
        for file, error in {error.file: error for error in reversed(errors)}.items():
            if self._project and Path(file).is_relative_to(self._project):
                yield events.LoadFailed(f"the agent ignored {file}: {error.path}: {one_line(error.message, 300)}")

    def hook_ran(self, hook: messages.HookResponse) -> Iterator[Event]:
        name, said = hook.hook_name, one_line(hook.stderr or hook.output, 300)
        broken = _could_not_run(hook, self._plugins)
        blocked = not broken and _has_blocked(hook)
        failed = hook.outcome == "error" and not blocked
        yield events.HookRan(name, blocked, failed, hook.output)
        if broken:
            yield from self._once(events.LoadFailed(f"the hook {name} could not run: {said}"), name)
        elif failed:
            yield from self._once(events.warning(f"the hook {name} failed: {said}"), name)
        elif hook.outcome == "cancelled":
            yield events.warning(f"the hook {name} was stopped before its end, as by its timeout")
        elif not blocked and _printed_a_denial(hook):
            text = f"the hook {name} printed a denial that the agent does not obey: {said}"
            yield from self._once(events.warning(text), name)

    def _once(self, event: Event, name: str) -> Iterator[Event]:
        if (name, type(event)) not in self._reported:
            self._reported.add((name, type(event)))
            yield event

    def message_blocked(self) -> None:
        self._blocked = True

    def why_model_was_not_called(self, result: messages.Result) -> str | None:
        blocked, self._blocked = self._blocked, False
        said = one_line(result.result or "", 400)
        if blocked:
            return f"a hook kept the user's message from the model: {said}"
        ran_nothing = result.num_turns == 0 and result.subtype == "success" and not result.is_error
        self._model_was_called |= bool(result.model_usage)  # A later command, such as /clear, need not call it.
        if not self._model_was_called and (ran_nothing or said.startswith("Not logged in")):
            return f"the model was never called: {said}"
        return None

    def _command(self, typed: str, offered: list[str]) -> Iterator[Event]:
        """What is wrong with a typed command. The agent hands one that it does not know to the model as plain text."""
        if hidden := self._hidden_by_builtin(typed):
            yield events.LoadFailed(f"/{typed} is Claude Code's own command, so {hidden} did not run; write /{hidden}")
        elif any(command.answers_to(typed) for command in self.commands):
            return
        elif self.commands and ((meant := self._plugin_command(typed)) or self._is_skill_folder(typed)):
            advice = f"write /{meant}" if meant else "see its `name` and `user-invocable`"
            yield events.LoadFailed(f"the prompt's /{typed} did not load that skill; {advice}")
        elif meant := self._misspelt_command(typed):
            yield events.LoadFailed(f"the prompt's /{typed} did not load a skill; write /{meant}")
        elif (names := [name for full in offered for name in (full, full.rpartition(":")[2])]) and typed not in names:
            yield events.warning(f"the agent has no skill or command /{typed}; the nearest is /{nearest(typed, names)}")

    def _misspelt_command(self, typed: str) -> str | None:
        """The skill or command under test whose name is spelt almost like this."""
        own = [command.name for command in self.commands if not command.builtin]
        spellings = {spelling: name for name in own for spelling in (name, name.rpartition(":")[2])}
        return spellings.get(nearest(typed, spellings, cutoff=0.8) or "")

    def _is_skill_folder(self, name: str) -> bool:
        roots = [*self._plugins, *([self._project / ".claude"] if self._project else [])]
        return any(skill.folder.name == name.rpartition(":")[2] for root in roots for skill in Plugin(root).skills)

    def _hidden_by_builtin(self, name: str) -> str | None:
        """The full name of a plugin's skill whose short name the agent keeps for itself."""
        is_builtin = any(command.builtin and command.answers_to(name) for command in self.commands)
        return self._plugin_command(name) if is_builtin else None

    def _plugin_command(self, short_name: str) -> str | None:
        own = (command.name for command in self.commands if not command.builtin)
        return next((name for name in own if name.endswith(f":{short_name}")), None)
