"""The manual's tables that are written by hand list what the code does."""

import re
from typing import get_args

from askgate.cli.app import COMMANDS
from askgate.cli.app import askgate as group
from askgate.harness.agents.acp.presets import PRESETS
from askgate.harness.runs.verdict import FailureCode
from askgate.sensor.hosts import NAMES
from tests.kit import ROOT


def table(page, first_heading):
    """The other cells of a table, by each name in its first column."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    rows = re.search(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)[1].splitlines()
    cells = (row.strip("| ").split(" | ") for row in rows)
    return {name: rest for first, *rest in cells for name in re.findall(r"`(.+?)`", first)}


def test_the_failure_codes():
    # A run that stops as `triggered` has succeeded.
    assert set(table("runs.md", "Failure code")) == set(get_args(FailureCode)) - {"triggered"}


def test_the_channels_of_each_command():
    channels = ("--decider-dir", "--decider-cmd", "--decider-llm")
    offered = {}
    for name in COMMANDS:
        flags = {flag.opts[0] for flag in group.get_command(None, name).params if not getattr(flag, "hidden", False)}
        if flags.intersection(channels):
            offered[name] = [channel in flags for channel in channels]
    listed = table("channels.md", "Command")
    assert {name: [cell.startswith("yes") for cell in cells] for name, cells in listed.items()} == offered


def test_the_agents_and_hosts():
    assert set(table("agents.md", "`--agent`")) == set(PRESETS)
    assert set(table("sensor.md", "`--host`")) == set(NAMES)
