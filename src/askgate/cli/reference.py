"""The manual's list of commands, made from their help."""

from askgate.cli.app import COMMANDS_BY_JOB, summaries


def commands_page() -> str:
    lines = ["# Commands", "", "<!-- Written by scripts/generate_reference.py. -->", ""]
    lines += ["`askgate COMMAND --help` lists a command's flags. [Runs](runs.md#the-result) has the exit codes."]
    for job, names in COMMANDS_BY_JOB.items():
        lines += ["", f"## {job}", "", "| Command | What it does |", "|---|---|"]
        lines += [f"| `{name}` | {summary} |" for name, summary in summaries(names)]
    return "\n".join(lines) + "\n"
