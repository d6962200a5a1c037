"""Claude Code."""

import os

from askgate.gates.question_tool import claude_answers
from askgate.sensor.hosts.base import Host, Payload, Site

_PROJECT = '--cwd "${CLAUDE_PROJECT_DIR:-$PWD}"'


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    own_files = ("CLAUDE.md",)
    programs = ("claude",)
    user_folder = project_folder = ".claude"
    user_folder_variable = "CLAUDE_CONFIG_DIR"
    resume_command = "claude --resume"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    shell_variables = ("CLAUDECODE",)
    question_tool = "AskUserQuestion"
    witnesses = follows_turns = True

    def wire(self, site: Site) -> None:
        settings = site.folder / "settings.json"
        site.hook_groups(settings, "Stop", "PreToolUse", "PostToolUse", _PROJECT)
        site.context_hooks(settings, _PROJECT, start="SessionStart", prompt="UserPromptSubmit", close="SessionEnd")
        site.permission(settings, ("permissions", "allow"), "Bash({}:*)")
        site.guide_file(site.folder / "rules/askgate.md")
        site.commands(site.folder / "commands", "askgate/{}.md")
        site.skills(site.folder / "skills")

    def pending(self, site: Site) -> list[str]:
        settings = site.folder / "settings.json"
        if site.has_json_extensions(settings):
            return [f"Remove the comments and trailing commas from {settings}: Claude Code ignores such a file."]
        if site.is_project and site.cwd != site.root.resolve():
            return [
                f"Start Claude Code in {site.root}, or run `askgate install`: it reads no hooks from a parent folder."
            ]
        files = (settings, site.folder / "settings.local.json")
        return [f"Turn off `disableAllHooks` in {path}." for path in files if site.read(path).get("disableAllHooks")]

    def agent_shell_variable(self) -> str | None:
        # Its editor extensions also set CLAUDECODE in a person's terminal. The agent's shell has no terminal.
        if os.isatty(0) and not os.environ.get(self.session_variable):
            return None
        return super().agent_shell_variable()

    def sender(self, payload: Payload) -> str:
        if os.environ.get("DEVIN_PROJECT_DIR") and "transcript_path" not in payload:
            return "windsurf"
        return "cursor" if "cursor_version" in payload else self.name

    def answers(self, payload: Payload) -> dict[str, str]:
        given = claude_answers(payload.get("tool_response"))
        return {question: given.get(question, "") for question in self.questions(payload)}


HOST = Claude()
