"""Whether the skills and hooks under test really ran. Claude Code reports success in many cases where they did not."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.harness import events
from askgate.harness.agents.claude import messages, plugin_files
from askgate.harness.events import Event
from askgate.support.text import nearest, one_line

_BLOCKING_OUTPUT = re.compile(r'"(?:permissionDecision|decision)"\s*:\s*"(?:deny|block)"')
_CANNOT_START = (126, 127)  # A shell's exit codes for a command that is not executable, or not there.


class LoadCheck:
    def __init__(self, plugins: Sequence[Path] = ()) -> None:
        self.prompt: str | None = None
        self.commands: list[messages.Command] = []
        self._plugins = plugins
        self._blocked = False
        self._model_was_called = False
        self._failed_hooks: set[str] = set()

    def session_started(self, init: messages.Init) -> Iterator[Event]:
        for plugin in self._plugins:
            yield from plugin_files.passed_over(plugin, init)
        names = [plugin.name for plugin in init.plugins]
        for name in sorted({name for name in names if names.count(name) > 1}):
            yield events.Notice(f"two plugins are named {name}, so one can hide the other's skills", is_warning=True)

    def turn_started(self, init: messages.Init) -> Iterator[Event]:
        prompt, self.prompt = self.prompt, None
        if typed := re.match(r"/([\w.:-]+)(?:\s|$)", prompt or ""):
            yield from self._command(typed[1], init.slash_commands)

    def skill_called(self, name: str) -> Iterator[Event]:
        if hidden := self._hidden_by_builtin(name):
            yield events.LoadFailed(f"the model got Claude Code's own `{name}` in place of {hidden}; rename the skill")

    def hook_ran(self, hook: messages.HookResponse) -> Iterator[Event]:
        blocked = hook.exit_code == 2 or bool(_BLOCKING_OUTPUT.search(hook.stdout))
        failed = hook.outcome == "error" and not blocked
        yield events.HookRan(hook.hook_name, blocked, failed, hook.output)
        if failed and hook.hook_name not in self._failed_hooks:
            self._failed_hooks.add(hook.hook_name)
            if hook.exit_code in _CANNOT_START:
                yield events.LoadFailed(f"the hook {hook.hook_name} could not run: {one_line(hook.output, 300)}")
            else:
                yield events.Notice(f"the hook {hook.hook_name} failed: {one_line(hook.output, 300)}", is_warning=True)
        elif hook.outcome == "cancelled":
            yield events.Notice(
                f"the hook {hook.hook_name} was stopped before its end, as by its timeout", is_warning=True
            )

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
        """The agent hands a command that it does not know to the model as plain text."""
        if hidden := self._hidden_by_builtin(typed):
            yield events.LoadFailed(f"/{typed} is Claude Code's own command, so {hidden} did not run; write /{hidden}")
        elif any(command.answers_to(typed) for command in self.commands):
            return
        elif self.commands and ((meant := self._plugin_command(typed)) or self._is_skill_folder(typed)):
            advice = f"write /{meant}" if meant else "see its `name` and `user-invocable`"
            yield events.LoadFailed(f"the prompt's /{typed} did not load that skill; {advice}")
        elif (names := [name for one in offered for name in (one, one.rpartition(":")[2])]) and typed not in names:
            text = f"the agent has no skill or command /{typed}; the nearest is /{nearest(typed, names)}"
            yield events.Notice(text, is_warning=True)

    def _is_skill_folder(self, name: str) -> bool:
        files = (file for plugin in self._plugins for file in plugin_files.skill_files(plugin))
        return any(file.parent.name == name.rpartition(":")[2] for file in files)

    def _hidden_by_builtin(self, name: str) -> str | None:
        """The full name of a plugin's skill whose short name the agent keeps for itself."""
        is_builtin = any(command.builtin and command.answers_to(name) for command in self.commands)
        return self._plugin_command(name) if is_builtin else None

    def _plugin_command(self, short_name: str) -> str | None:
        own = (command.name for command in self.commands if not command.builtin)
        return next((name for name in own if name.endswith(f":{short_name}")), None)
