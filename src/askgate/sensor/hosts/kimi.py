"""Kimi Code."""

import os

from askgate.gates.question_tool import answer_text
from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import at, text_at

# It sets no variable of its own in the agent's shell, but a person's terminal is unlikely to have all of these.
_ITS_SHELL = {"TERM": "dumb", "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0"}


class Kimi(Host):
    name = "kimi"
    title = "Kimi Code"
    programs = ("kimi",)
    user_folder = project_folder = ".kimi-code"
    user_folder_variable = "KIMI_CODE_HOME"
    question_tool = "AskUserQuestion"
    witnesses = True
    channel = "stdout"

    def wire(self, site: Site) -> None:
        if not site.is_project:
            config = site.folder / "config.toml"
            # It does not show a `Stop` hook's output, so the warning comes with the next prompt.
            site.toml_hook(config, event="UserPromptSubmit", command=site.turn_end_command())
            for event, when in (("PreToolUse", "before"), ("PostToolUse", "after")):
                site.toml_hook(config, event=event, matcher=self.question_tool, command=site.witness_command(when))
        site.guide_in(site.instructions_folder / "AGENTS.md")
        site.skills(site.folder / "skills", with_commands=True)

    def pending(self, site: Site) -> list[str]:
        if "clarify-gate" in str(site.read(site.user_folder / "config.toml").get("hooks")):
            return []
        return ["Run `askgate install --host kimi`: Kimi Code takes hooks from the user's config only."]

    def agent_shell_variable(self) -> str | None:
        return "TERM=dumb" if all(os.environ.get(name) == value for name, value in _ITS_SHELL.items()) else None

    def call_id(self, payload: Payload) -> str:
        return text_at(payload, "tool_call_id")

    def answers(self, payload: Payload) -> dict[str, str]:
        return {text: answer_text(at(payload, "tool_output", "answers", text)) for text in self.questions(payload)}


HOST = Kimi()
