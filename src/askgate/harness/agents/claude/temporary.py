"""A run's own temporary folder.

Claude Code's usual one is shared with the user's sessions, is writable from the sandbox, and is never emptied.
"""

import hashlib
import os
import tempfile
from pathlib import Path

_LONGEST_BASE = 30  # The agent makes sockets there, whose paths may have about 100 characters.


def temporary_folder(run: Path) -> Path:
    base = tempfile.gettempdir()
    name = f"askgate-{hashlib.sha256(os.fsencode(run)).hexdigest()[:12]}"
    return Path(base if len(base) <= _LONGEST_BASE else "/tmp", name)
