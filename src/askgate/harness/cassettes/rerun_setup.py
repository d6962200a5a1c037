"""What a rerun starts outside the sandbox must be in a scenario file: people review those, and not cassettes."""

import re
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.spec import RunSpec

# With one of these, the agent's own shell, git or runtime would start a program of the cassette's choice.
_STARTING_PROGRAMS = r"PATH|SHELL|SHELLOPTS|ENV|PS4|ZDOTDIR|NODE_OPTIONS|(?:BASH|BUN|DYLD|GIT|LD|RIPGREP|XDG)_\w+"


def check_origin(spec: RunSpec, written: RunSpec | None, path: Path) -> None:
    """`written` is what the scenario file says, without the flags that the cassette adds."""
    written = written or RunSpec(name="", prompt="")
    only_in_cassette = ["`setup`"] if spec.setup != written.setup else []
    only_in_cassette += [
        f"the variable {name}"
        for name, value in spec.env.items()
        if re.fullmatch(_STARTING_PROGRAMS, name) and written.env.get(name) != value
    ]
    if only_in_cassette:
        raise UsageError(
            f"{path}: a rerun takes {only_in_cassette[0]} only from a scenario file, never from a cassette alone",
            "Put it in the scenario file and record that again, or replay without --rerun.",
        )
