"""Desktop notifications, for hosts that do not display a hook's output."""

import shutil
import subprocess
from contextlib import suppress
from html import escape

_APPLESCRIPT = ("on run argv", 'display notification (item 1 of argv) with title "askgate"', "end run")


def notify(text: str) -> None:
    if shutil.which("osascript"):
        command = ["osascript", *(part for line in _APPLESCRIPT for part in ("-e", line)), text]
    else:  # notify-send reads backslashes as escapes, and the desktop reads markup.
        command = ["notify-send", "--", "askgate", escape(text, quote=False).replace("\\", "\\\\")]
    quiet = subprocess.DEVNULL
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, timeout=5)


def missing_notifier() -> list[str]:
    if shutil.which("osascript") or shutil.which("notify-send"):
        return []
    return ["Install `notify-send`: this host shows no hook's output, so warnings go to the desktop."]
