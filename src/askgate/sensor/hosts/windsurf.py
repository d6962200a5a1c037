"""Windsurf's Cascade, by its docs. Its hooks start in the workspace, and their output is not shown."""

from __future__ import annotations

from askgate.sensor.hosts.base import Host, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from askgate.sensor.hosts.base import Payload
    from askgate.sensor.hosts.site import Site


class Windsurf(Host):
    name = "windsurf"
    title = "Windsurf"
    programs = ("windsurf",)
    user_folder = ".codeium/windsurf"
    project_folder = ".windsurf"
    shows = ("desktop",)

    def wire(self, site: Site) -> None:
        site.json_hook(site.folder / "hooks.json", ("hooks", "post_cascade_response"), {"command": site.sensor()})
        if site.is_project:
            site.guide_file(site.folder / "rules/askgate.md", "trigger: always_on")
        else:
            site.guide_in(site.folder / "memories/global_rules.md")
        site.commands(site.folder / ("workflows" if site.is_project else "global_workflows"), "askgate-{}.md")
        site.skills(site.folder / "skills")

    def session_id(self, payload: Payload) -> str:
        return text_at(payload, "trajectory_id")


HOST = Windsurf()
