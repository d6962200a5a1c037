"""OpenCode. It has plugins in place of hooks, so the payloads are those of plugins/opencode.ts."""

from askgate.gates.question_tool import answer_text
from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import list_at, text_at


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    programs = ("opencode",)
    user_folder = ".config/opencode"
    project_folder = ".opencode"
    session_variable = "OPENCODE_SESSION_ID"  # The plugin sets it.
    shell_variables = ("OPENCODE",)
    question_tool = "question"
    witnesses = follows_turns = True

    def wire(self, site: Site) -> None:
        site.plugin(site.folder / "plugins/clarify-gate.ts", "opencode.ts")
        # The plugin loads this. A new AGENTS.md would stop OpenCode from reading the user's CLAUDE.md.
        site.guide_file(site.folder / "askgate-guide.md")
        site.commands(site.folder / "commands", "askgate-{}.md")
        site.skills(site.folder / "skills")

    def transcript(self, payload: Payload) -> object:
        return list_at(payload, "messages")

    def answers(self, payload: Payload) -> dict[str, str]:
        pairs = zip(list_at(payload, "tool_input", "questions"), list_at(payload, "answers"), strict=False)
        return {text_at(question, "question"): answer_text(answer) for question, answer in pairs}


HOST = OpenCode()
