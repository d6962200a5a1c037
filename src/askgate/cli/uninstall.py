"""`askgate uninstall`."""

from pathlib import Path

import click

from askgate.cli import wiring


@click.command("uninstall")
@wiring.host_option
@wiring.project_option
@wiring.dry_run_option
def command(names: tuple[str, ...], project: bool, dry_run: bool) -> None:
    """Remove what `install` added.

    Without --host, from every host. The ledgers and decisions in .forge/ stay.
    """
    from askgate.sensor.install.installer import FileOutcome, is_wired, sites_at, uninstall, withdraw_user_consent

    sites = sites_at(wiring.project_root() if project else None, Path.cwd())
    staying = [site for site in sites if names and site.host.name not in names]
    outcomes: list[FileOutcome] = []
    # Hosts share files. Each is reported once, and under a host that was installed.
    for site in sorted(sites, key=is_wired, reverse=True):
        done = [] if site in staying else uninstall(site, staying, dry_run=dry_run)
        reported = {outcome.path for outcome in outcomes}
        if changes := [outcome for outcome in done if outcome.action != "unchanged" and outcome.path not in reported]:
            outcomes += wiring.report(site, changes, dry_run)
    if not (project or dry_run or any(map(is_wired, sites))):
        withdraw_user_consent()
    if not outcomes:
        click.echo(f"Nothing to remove for {'this project' if project else 'the user; see also --project'}.")
    wiring.finish(outcomes)
