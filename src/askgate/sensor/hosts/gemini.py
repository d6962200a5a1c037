"""Gemini CLI."""

from askgate.gates.question_tool import answer_text
from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import at, list_at, text_at


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    own_files = ("GEMINI.md",)
    programs = ("gemini",)
    user_folder = project_folder = ".gemini"
    home_variable = "GEMINI_CLI_HOME"
    shell_variables = ("GEMINI_CLI",)
    resume_command = "gemini --resume"
    question_tool = "ask_user"
    witnesses = follows_turns = True
    names_hooks = True

    def wire(self, site: Site) -> None:
        # No permission rule: one shell command in `tools.allowed` makes it deny all the others.
        site.hook_groups(site.folder / "settings.json", "AfterAgent", "BeforeTool", "AfterTool")
        site.context_hooks(
            site.folder / "settings.json", start="SessionStart", prompt="BeforeAgent", close="SessionEnd"
        )
        site.guide_in(site.instructions_folder / "GEMINI.md")
        site.commands(site.folder / "commands", "askgate/{}.toml")
        site.skills(site.folder / "skills")

    def pending(self, site: Site) -> list[str]:
        if at(site.read(site.user_folder / "settings.json"), "security", "folderTrust", "enabled") is False:
            return []
        rules = site.read(site.user_folder / "trustedFolders.json")
        verdicts = {path.rpartition("/")[0] if rule == "TRUST_PARENT" else path: rule for path, rule in rules.items()}
        nearest = (verdicts[str(path)] for path in (site.cwd, *site.cwd.parents) if str(path) in verdicts)
        if next(nearest, None) in ("TRUST_FOLDER", "TRUST_PARENT"):
            return []
        return ["Trust the project's folder when Gemini CLI asks. It runs no hooks in other folders."]

    def last_message(self, payload: Payload) -> str:
        return text_at(payload, "prompt_response")

    def prompt(self, payload: Payload) -> str:
        """The prompt, without the context that `-p` puts in front of it."""
        return text_at(payload, "prompt").rpartition("</hook_context>")[2]

    def answers(self, payload: Payload) -> dict[str, str]:
        given = at(payload, "tool_response", "llmContent", "answers")
        return {
            text_at(question, "question"): answer_text(at(given, str(number)))
            for number, question in enumerate(list_at(payload, "tool_input", "questions"))
        }


HOST = Gemini()
