"""Any other agent. With no hook to count on, the warning comes at the next commit."""

from askgate.sensor.hosts.base import Host, Site


class Generic(Host):
    name = "generic"
    title = "any agent"
    user_folder = project_folder = ".agents"
    sends_payload = False
    channel = "stdout"

    def wire(self, site: Site) -> None:
        if site.is_project:
            site.pre_commit_hook(site.root / ".pre-commit-config.yaml")
        site.guide_in(site.instructions_folder / "AGENTS.md")
        site.skills(site.folder / "skills", with_commands=True)

    def pending(self, site: Site) -> list[str]:
        if not site.is_project:
            return ["Run `askgate init --host generic` in each project: the warning is a pre-commit hook."]
        git = site.root / ".git"
        ready = git.is_file() or (git / "hooks/pre-commit").exists()  # A worktree's hooks are elsewhere.
        return [] if ready else ["Run `pre-commit install`."]


HOST = Generic()
