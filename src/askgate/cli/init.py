"""`askgate init`."""

from typing import Any

import click

from askgate.cli import wiring


@click.command("init")
@wiring.install_options
def command(**options: Any) -> None:
    """Make .forge/ and install the sensor for this project.

    The files hold no path of this machine, so they can be committed.
    """
    wiring.wire(wiring.project_root(), **options)
