"""`askgate install`."""

from typing import Any

import click

from askgate.cli import wiring


@click.command("install")
@wiring.project_option
@wiring.install_options
def command(project: bool, **options: Any) -> None:
    """Add the guide, the prompts and the sensor to your agents.

    Without --host, to each one that is found. Exits 1 if a file could not be edited safely.
    """
    wiring.wire(wiring.project_root() if project else None, **options)
