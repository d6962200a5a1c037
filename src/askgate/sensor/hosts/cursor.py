"""Cursor, as its docs describe it. All that a `stop` hook can print is a follow-up, which would prolong the turn."""

import os

from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import list_at, text_at


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    own_files = (".cursorrules",)
    programs = ("cursor", "cursor-agent")
    user_folder = project_folder = ".cursor"
    shell_variables = ("CURSOR_AGENT",)
    question_tool = "AskQuestion"
    channel = "desktop"

    def wire(self, site: Site) -> None:
        site.json_hook(site.folder / "hooks.json", ("hooks", "stop"), {"command": site.turn_end_command()}, version=1)
        if site.is_project:  # A user's rules are in its settings screen, not in a file.
            site.guide_file(site.folder / "rules/askgate.mdc", "alwaysApply: true")
        site.skills(site.folder / "skills", with_commands=True)

    def session_id(self, payload: Payload) -> str:
        return text_at(payload, "conversation_id")

    def folders(self, payload: Payload) -> list[str]:
        roots = map(text_at, list_at(payload, "workspace_roots"))
        return [*roots, os.environ.get("CURSOR_PROJECT_DIR", "")]


HOST = Cursor()
