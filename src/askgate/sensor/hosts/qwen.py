"""Qwen Code."""

from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import list_at, text_at


class Qwen(Host):
    name = "qwen"
    title = "Qwen Code"
    own_files = ("QWEN.md",)
    programs = ("qwen",)
    user_folder = project_folder = ".qwen"
    user_folder_variable = "QWEN_HOME"
    session_variable = "QWEN_CODE_SESSION_ID"
    shell_variables = ("QWEN_CODE",)
    question_tool = "ask_user_question"
    witnesses = True

    def wire(self, site: Site) -> None:
        settings = site.folder / "settings.json"
        # `PreToolUse` comes only once the user has answered, so it would miss a dismissed question.
        site.hook_groups(settings, "Stop", "PermissionRequest", "PostToolUse")
        site.permission(settings, ("permissions", "allow"), "Bash({} *)")
        site.guide_in(site.instructions_folder / "QWEN.md")
        site.commands(site.folder / "commands", "askgate/{}.md")
        site.skills(site.folder / "skills")

    def call_id(self, payload: Payload) -> str:
        return ""  # `PermissionRequest` has none to match.

    def answers(self, payload: Payload) -> dict[str, str]:
        """The answers, from prose that has `**Header**: answer` for each."""
        rest = text_at(payload, "tool_response", "llmContent")
        answers = {}
        for number, question in reversed(list(enumerate(list_at(payload, "tool_input", "questions"), 1))):
            header = text_at(question, "header") or f"Question {number}"
            before, found, answer = rest.rpartition(f"\n**{header}**: ")
            if found:
                rest, answers[text_at(question, "question")] = before, answer
        return answers


HOST = Qwen()
