"""The guide, the prompts and the hooks in a run's workspace."""

from pathlib import Path

from askgate.sensor import hosts
from askgate.sensor.install.host_site import HostSite, own_path
from askgate.sensor.install.installer import install, make_forge


def prepare_workspace(workspace: Path, host: str) -> None:
    """Make `.forge/` and wire `host` as for a project, naming this askgate by its full path.

    An agent that askgate has no description of gets what `generic` does.
    """
    make_forge(workspace)
    described = hosts.named(host if host in hosts.NAMES else "generic")
    for outcome in install(HostSite(described, workspace, workspace, program=own_path()), keep_receipts=False):
        if outcome.action == "refused" and outcome.problem:
            raise outcome.problem
