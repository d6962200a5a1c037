"""Whether answers are kept. Only `init` and `install` turn that on, and they say so."""

import json
import os

from askgate.errors import UsageError
from askgate.sensor.ledger.project import FORGE, Project
from askgate.support.edited_file import EditedFile

_VERSION = 1
_IGNORE_ALL = "*\n"


class Consent:
    """The stored setting of the user, or of a project. `keep` is None where nobody has chosen."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.keep: bool | None = None
        self.share = False
        try:
            if text := EditedFile(path).text:
                stored = json.loads(text)
                self.keep, self.share = stored["keep"] is True, stored.get("share") is True
        except (UsageError, ValueError, LookupError, TypeError, RecursionError):
            self.keep = False  # An unreadable file may hold a refusal.

    def save(self) -> None:
        text = json.dumps({"version": _VERSION, "keep": self.keep, "share": self.share}) + "\n"
        if (file := EditedFile(self.path)).text != text:
            file.write(text)


def user_consent() -> Consent:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Consent(os.path.join(config, "askgate", "decisions.json"))


def project_consent(project: Project) -> Consent:
    return Consent(os.path.join(decisions_folder(project), "settings.json"))


def keeps_decisions(project: Project) -> bool:
    """One level has to agree, and neither may decline."""
    choices = (user_consent().keep, project_consent(project).keep)
    return True in choices and False not in choices


def decisions_folder(project: Project) -> str:
    """Unless they are shared, it is in the main checkout: removing a worktree deletes the files that git ignores."""
    own, main = (os.path.join(each.root, FORGE, "decisions") for each in (project, project.worktrees()[0]))
    return own if own == main or Consent(os.path.join(own, "settings.json")).share else main


def prepare_folder(project: Project, *, share: bool) -> None:
    """Make the folder, hidden from git or not."""
    folder = decisions_folder(project)
    ignore = EditedFile(os.path.join(folder, ".gitignore"))
    if any(map(os.path.islink, (folder, *(os.path.join(folder, name) for name in _names_in(folder))))):
        raise UsageError(f"{folder} is or holds a link, which could lead out of the project", "Remove the link.")
    if share and ignore.text == _IGNORE_ALL:
        os.unlink(ignore.path)
    elif not share and ignore.text != _IGNORE_ALL:
        ignore.write(_IGNORE_ALL)


def _names_in(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []
