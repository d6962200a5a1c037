"""What Claude Code leaves in the user's home folder although it has a configuration folder of its own."""

import atexit
import os
import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from askgate.llm.claude_login import users_config_folder

_LOGS = "claude-cli-nodejs"


def remove_server_logs(workspace: Path) -> None:
    """Their folder is named after the workspace, and a long name is cut."""
    for folder in user_cache_path(_LOGS).glob(f"{re.sub('[^a-zA-Z0-9]', '-', str(workspace))[:200]}*"):
        shutil.rmtree(folder, ignore_errors=True)


@cache
def tidy_at_exit() -> None:
    """Have the empty folders removed that its sandbox is about to make. Runs side by side share them till the exit."""
    home = Path.home()
    caches = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    places = [home / ".claude", users_config_folder(), caches / "claude", user_cache_path(_LOGS)]
    places += [settings / "anthropic"]
    atexit.register(_remove_new, places, _entries(places))


def _entries(places: list[Path]) -> set[Path]:
    found = (path for place in places for path in (place.parent, place, *place.glob("*"), *place.glob("cache/*")))
    return set(filter(os.path.lexists, found))


def _remove_new(places: list[Path], earlier: set[Path]) -> None:
    for path in sorted(_entries(places) - earlier, reverse=True):
        with suppress(OSError):  # What is not empty stays.
            if path.name == "daemon.json" and path.read_bytes() == b"{}":
                path.unlink()
            else:
                path.rmdir()
