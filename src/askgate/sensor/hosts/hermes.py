"""Hermes. It does not show a shell hook's output, so a plugin sends the payloads: plugins/hermes.py.in."""

from askgate.gates.question_tool import answer_text
from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import at, list_at, text_at

# The beginnings of the answers that Hermes gives when the user gave none.
_CANNED = (
    *("The user did not provide a response", "The user cancelled.", "[oneshot mode:"),
    *("[user did not respond", "[clarify prompt could not be delivered"),
)


class Hermes(Host):
    name = "hermes"
    title = "Hermes"
    programs = ("hermes",)
    user_folder = project_folder = ".hermes"
    user_folder_variable = "HERMES_HOME"
    session_variable = "HERMES_SESSION_ID"
    question_tool = "clarify"
    witnesses = True

    def wire(self, site: Site) -> None:
        if site.is_project:  # It loads neither plugins nor skills from a project.
            return
        site.plugin(site.folder / "plugins/askgate/__init__.py", "hermes.py.in")
        site.plugin(site.folder / "plugins/askgate/plugin.yaml", "hermes.yaml")
        site.guide_file(site.folder / "plugins/askgate/guide.md")
        site.skills(site.folder / "skills", with_commands=True)

    def pending(self, site: Site) -> list[str]:
        if not (site.user_folder / "plugins/askgate/plugin.yaml").exists():
            return ["Run `askgate install --host hermes`: Hermes takes plugins from the user's folder only."]
        enabled = list_at(site.read(site.user_folder / "config.yaml"), "plugins", "enabled")
        return [] if "askgate" in enabled else ["Run `hermes plugins enable askgate`."]

    def questions(self, payload: Payload) -> list[str]:
        question = text_at(payload, "tool_input", "question").strip()
        return [question] if question else []

    def answers(self, payload: Payload) -> dict[str, str]:
        answer = answer_text(at(payload, "tool_response", "user_response"))
        return {} if answer.startswith(_CANNED) else dict.fromkeys(self.questions(payload), answer)


HOST = Hermes()
