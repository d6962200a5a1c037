"""For `doctor`: what is wired on each host, and what the user must still do there."""

from pathlib import Path
from typing import NamedTuple

from askgate.sensor import hosts
from askgate.sensor.hosts.base import Host
from askgate.sensor.install.host_site import HostSite
from askgate.sensor.install.installer import install, is_found, is_in_place, is_wired
from askgate.sensor.install.pieces import HostMark, PromptFile
from askgate.sensor.ledger.project import find_project


class HostCheck(NamedTuple):
    host: str
    ok: bool
    detail: str
    mend: str | None


def host_checks(cwd: Path) -> list[HostCheck]:
    """A check of each host that is found or wired. The sensor is optional, so a host without it passes."""
    project = find_project(str(cwd))
    levels = [None, Path(project.root)] if project else [None]
    checks = []
    for host in hosts.every():
        if wired := [site for level in levels if is_wired(site := HostSite(host, level, cwd))]:
            check = _check(host, wired)
            if check.ok and not project:
                idle = f"{check.detail}, and idle here: its hooks act only in a project with .forge/"
                check = check._replace(
                    detail=idle, mend=f"In a project, run `askgate init`. {check.mend or ''}".strip()
                )
            checks.append(check)
        elif is_found(host):
            checks.append(HostCheck(host.name, True, "found, not wired", f"askgate install --host {host.name}"))
    return checks


def _check(host: Host, wired: list[HostSite]) -> HostCheck:
    detail = "wired for " + " and ".join("this project" if site.is_project else "the user" for site in wired)
    for site in wired:
        commands = any(is_in_place(piece) for piece in site.pieces if isinstance(piece, PromptFile))
        site.pieces = [piece for piece in site.pieces if not isinstance(piece, HostMark)]  # Nothing fails without it.
        for outcome in install(site, dry_run=True, commands=commands):
            if outcome.action == "refused" and outcome.problem:
                return HostCheck(host.name, False, f"{detail}, but {outcome.problem.message}", outcome.problem.hint)
            if outcome.action in ("created", "updated"):
                state = "missing" if outcome.action == "created" else "out of date, or names another askgate"
                again = f"askgate install --host {host.name}"
                again += " --project" if site.is_project else ""
                again += " --commands" if commands else ""
                return HostCheck(host.name, False, f"{detail}, but {outcome.path} is {state}", again)
    pending = [site.pending() for site in wired]
    advice = wired[-1].advice()
    if all(pending):  # One level that works is enough.
        return HostCheck(host.name, False, f"{detail}, but not working yet", " ".join(pending[-1] + advice))
    return HostCheck(host.name, True, detail, " ".join(advice) or None)
