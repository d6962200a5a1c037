"""Antigravity, as its docs describe it. It reads a hook's stdout as a decision, so nothing is printed there."""

from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import list_at, text_at


class Antigravity(Host):
    name = "antigravity"
    title = "Antigravity"
    programs = ("agy", "antigravity")
    user_folder = ".gemini/config"
    project_folder = ".agents"
    shell_variables = ("ANTIGRAVITY_AGENT",)
    question_tool = "ask_question"
    channel = "desktop"

    def wire(self, site: Site) -> None:
        hook = {"type": "command", "command": site.turn_end_command()}
        site.json_hook(site.folder / "hooks.json", ("askgate", "Stop"), hook)
        if site.is_project:
            site.guide_file(site.folder / "rules/askgate.md", "trigger: always_on")
        else:
            site.guide_in(site.folder.parent / "GEMINI.md")
        site.skills(site.folder / "skills", with_commands=True)

    def session_id(self, payload: Payload) -> str:
        return text_at(payload, "conversationId")

    def folders(self, payload: Payload) -> list[str]:
        return [text_at(path) for path in list_at(payload, "workspacePaths")]


HOST = Antigravity()
