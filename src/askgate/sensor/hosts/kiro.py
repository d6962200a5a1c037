"""Kiro (CLI 3 and IDE 1), as its docs describe it."""

from askgate.sensor.hosts.base import Host, Site


class Kiro(Host):
    name = "kiro"
    title = "Kiro"
    programs = ("kiro", "kiro-cli")
    user_folder = project_folder = ".kiro"
    question_tool = "user_input"
    channel = "desktop"  # A hook's stdout, and the stderr of one that fails, go to the agent and not to the user.

    def wire(self, site: Site) -> None:
        action = {"type": "command", "command": site.turn_end_command()}
        hook = {"name": "askgate", "trigger": "Stop", "action": action}
        site.json_hook(site.folder / "hooks/askgate.json", ("hooks",), hook, version="v1")
        site.guide_file(site.folder / "steering/askgate.md", "inclusion: always")
        site.skills(site.folder / "skills", with_commands=True)


HOST = Kiro()
