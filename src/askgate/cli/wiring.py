"""`init`, `install` and `uninstall`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.ledger.project import find_or_place_project
from askgate.support.text import count, printable, tell

if TYPE_CHECKING:
    from askgate.sensor.install.host_site import HostSite
    from askgate.sensor.install.installer import FileOutcome

host_option = click.option(
    "--host", "names", multiple=True, type=click.Choice(hosts.NAMES), help="A host; give it once for each."
)
project_option = click.option("--project", is_flag=True, help="For this project, not for the user.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
_INSTALL_OPTIONS = (
    host_option,
    click.option("--commands", is_flag=True, help="Also add the ten commands for the agent."),
    click.option("--minimal", is_flag=True, help="Add only the hooks and the guide (the default)."),
    click.option("--decisions/--no-decisions", "keep", default=None, help="Keep your answers (the default), or not."),
    click.option(
        "--share-decisions/--no-share-decisions", "share", default=None, help="Let git take a project's decisions."
    ),
    click.option(
        "--allow-clarify", "allow", is_flag=True, help="Let `clarify open`, `answer` and `list` run without a prompt."
    ),
    dry_run_option,
)


def install_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_INSTALL_OPTIONS):
        function = option(function)
    return function


def project_root() -> Path:
    return Path(find_or_place_project(".").root)


def wire(
    root: Path | None,
    *,
    names: tuple[str, ...],
    commands: bool,
    minimal: bool,
    keep: bool | None,
    share: bool | None,
    allow: bool,
    dry_run: bool,
) -> None:
    from askgate.sensor.install.host_site import HostSite
    from askgate.sensor.install.installer import choose_decisions, default_hosts, install, make_forge

    if commands and minimal:
        raise UsageError("--commands contradicts --minimal", "Give one of them.")
    chosen = [hosts.named(name) for name in dict.fromkeys(names)] or default_hosts(root, Path.cwd())
    if not chosen and root is None:
        raise UsageError("no host was found on this machine", f"Name one with --host: {', '.join(hosts.NAMES)}.")
    notice = choose_decisions(root, keep, share, dry_run=dry_run)
    if root and not dry_run:
        make_forge(root)
    sites = [HostSite(host, root, Path.cwd(), allow=allow) for host in chosen or [hosts.named("generic")]]
    outcomes = []
    for site in sites:
        outcomes += report(site, install(site, dry_run=dry_run, commands=commands), dry_run)
        for step in [] if dry_run else site.pending():
            click.echo(printable(f"  still to do: {step}"))
        for advice in site.advice():
            click.echo(printable(f"  note: {advice}"))
    click.echo(notice)
    if not (allow or minimal) and any(site.has_permission_rule for site in sites):
        click.echo("To let `askgate clarify open`, `answer` and `list` run without a prompt, add --allow-clarify.")
    finish(outcomes)


def report(site: HostSite, outcomes: list[FileOutcome], dry_run: bool) -> list[FileOutcome]:
    tally = Counter(outcome.action for outcome in outcomes)
    summary = ", ".join(f"{count(number, 'file')} {action}" for action, number in tally.items())
    click.echo(f"{site.host.name} ({site.level}{', dry run' * dry_run}): {summary or 'no files at this level'}")
    for outcome in outcomes:
        if outcome.problem:
            tell(f"  left untouched: {outcome.problem.message}\n    {outcome.problem.hint}")
            if outcome.snippet:
                tell(f"    Then run this again, or add the following by hand:\n\n{outcome.snippet}")
        elif outcome.action == "updated" or (dry_run and outcome.action != "unchanged"):
            click.echo(printable(f"  {outcome.action} {outcome.path}"))
    if tally["created"] and not dry_run:
        click.echo(printable(f"  in {site.folder}"))
    return outcomes


def finish(outcomes: list[FileOutcome]) -> None:
    if any(outcome.action == "refused" for outcome in outcomes):
        click.get_current_context().exit(1)


@click.command("init")
@install_options
def init_command(**options: Any) -> None:
    """Make .forge/ and install the sensor for this project.

    Without --host, for the hosts that it is wired for, else those it shows signs of, else those on the machine.
    The files hold no path of this machine, so they can be committed.
    """
    wire(project_root(), **options)


@click.command("install")
@project_option
@install_options
def install_command(project: bool, **options: Any) -> None:
    """Add the sensor and the guide to your agents.

    Without --host, to each one that is found. Exits 1 if a file could not be edited safely.
    """
    wire(project_root() if project else None, **options)


@click.command("uninstall")
@host_option
@project_option
@dry_run_option
def uninstall_command(names: tuple[str, ...], project: bool, dry_run: bool) -> None:
    """Remove what `install` added.

    Without --host, from every host. The ledgers and decisions in .forge/ stay.
    """
    from askgate.sensor.install.installer import is_wired, sites_at, uninstall, withdraw_user_consent

    sites = sites_at(project_root() if project else None, Path.cwd())
    staying = [site for site in sites if names and site.host.name not in names]
    outcomes: list[FileOutcome] = []
    # Hosts share files. Each is reported once, and under a host that was installed.
    for site in sorted(sites, key=is_wired, reverse=True):
        done = [] if site in staying else uninstall(site, staying, dry_run=dry_run)
        reported = {outcome.path for outcome in outcomes}
        if changes := [outcome for outcome in done if outcome.action != "unchanged" and outcome.path not in reported]:
            outcomes += report(site, changes, dry_run)
    if not (project or dry_run or any(map(is_wired, sites))):
        withdraw_user_consent()
    if not outcomes:
        click.echo(f"Nothing to remove for {'this project' if project else 'the user; see also --project'}.")
    finish(outcomes)
