"""Windsurf, now Devin Desktop, as its docs describe it.

Devin's agent has replaced Cascade, whose hook stays for older installs.
Devin also reads Windsurf's skills and a project's rules. Neither agent is known to show a hook's output.
"""

import os

from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import text_at


class Windsurf(Host):
    name = "windsurf"
    title = "Windsurf"
    own_files = (".windsurfrules",)
    programs = ("windsurf", "devin")
    user_folder = ".codeium/windsurf"
    project_folder = ".windsurf"
    channel = "desktop"

    def wire(self, site: Site) -> None:
        site.json_hook(
            site.folder / "hooks.json", ("hooks", "post_cascade_response"), {"command": site.turn_end_command()}
        )
        group = {"hooks": [{"type": "command", "command": site.turn_end_command()}]}
        if site.is_project:
            site.json_hook(site.root / ".devin/hooks.v1.json", ("Stop",), group)
            site.guide_file(site.folder / "rules/askgate.md", "trigger: always_on")
        else:
            site.json_hook(site.root / ".config/devin/config.json", ("hooks", "Stop"), group)
            site.guide_in(site.root / ".config/devin/AGENTS.md")
            site.guide_in(site.folder / "memories/global_rules.md")
        site.commands(site.folder / ("workflows" if site.is_project else "global_workflows"), "askgate-{}.md")
        site.skills(site.folder / "skills")

    def session_id(self, payload: Payload) -> str:
        return text_at(payload, "session_id") or text_at(payload, "trajectory_id")

    def folders(self, payload: Payload) -> list[str]:
        return [text_at(payload, "cwd"), os.environ.get("DEVIN_PROJECT_DIR", "")]


HOST = Windsurf()
