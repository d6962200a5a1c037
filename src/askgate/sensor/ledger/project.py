"""Where a project keeps its ledgers."""

import json
import os

from askgate.errors import UsageError
from askgate.sensor.ledger import git
from askgate.support.files import write_atomic

FORGE = ".forge"
ARCHIVE = "archive"
# Where a host does not tell its shell which session it is, the agent's own markers go to this one.
UNNAMED_SESSION = "unnamed"
_LEDGER = "clarify.yaml"


class Scope:
    """One ledger: a change's, or a session's."""

    __slots__ = ("kind", "name", "path")

    def __init__(self, kind: str, name: str, path: str) -> None:
        self.kind = kind
        self.name = name
        self.path = path

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def is_named_session(self) -> bool:
        return self.kind == "session" and self.name != UNNAMED_SESSION

    def reference(self, entry_id: str) -> str:
        """Names one of its entries among those of all ledgers."""
        return f"{self}/{entry_id}"


class Project:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.fspath(root)
        self.local = os.path.join(self.root, FORGE, "clarify")  # All that git ignores.
        self._changes = os.path.join(self.root, FORGE, "changes")
        self._sessions = os.path.join(self.local, "sessions")

    def change(self, name: str) -> Scope:
        if name.startswith(f"{ARCHIVE}/"):
            for scope in self.archived_changes():
                if scope.name == name:
                    return scope
        if not is_plain_name(name) or name == ARCHIVE or name[0] == ".":
            raise UsageError(f"{name!r} cannot name a change", "Give a plain name, such as `checkout`.")
        return Scope("change", name, os.path.join(self._changes, name, _LEDGER))

    def session(self, name: str) -> Scope:
        if not is_plain_name(name):
            raise UsageError(f"{name!r} cannot name a session", "Give the host's session id, or `current`.")
        return Scope("session", name, os.path.join(self._sessions, f"{name}.yaml"))

    def active_changes(self) -> list[Scope]:
        return self._changes_named([name for name in _names_in(self._changes) if name != ARCHIVE and name[0] != "."])

    def archived_changes(self) -> list[Scope]:
        folders = (folder for folder, _, files in os.walk(os.path.join(self._changes, ARCHIVE)) if _LEDGER in files)
        return self._changes_named(sorted(os.path.relpath(folder, self._changes) for folder in folders))

    def _changes_named(self, names: list[str]) -> list[Scope]:
        return [
            Scope("change", name, os.path.join(self._changes, name, _LEDGER))
            for name in names
            if not os.path.isfile(os.path.join(self._changes, name))  # Not `isdir`: an unreadable change counts.
        ]

    def all_sessions(self) -> list[Scope]:
        return [
            Scope("session", name.removesuffix(".yaml"), os.path.join(self._sessions, name))
            for name in _names_in(self._sessions)
            if name.endswith(".yaml")
        ]

    def sessions_seen_from(self, session_ids: list[str]) -> list[Scope]:
        """A conversation's own scope, which comes first, those of its related sessions, and the unnamed session's."""
        scopes = [self.session(name) for name in dict.fromkeys([*session_ids, UNNAMED_SESSION]) if is_plain_name(name)]
        return [scope for scope in scopes if scope.name in session_ids[:1] or os.path.lexists(scope.path)]

    def worktrees(self) -> "list[Project]":
        """This project in each checkout of its repository, the main one first."""
        roots = [root for root in git.worktrees(self.root) if os.path.isdir(os.path.join(root, FORGE))]
        return [Project(root) for root in roots] or [self]

    def lock_file(self) -> str:
        """The one lock for all ledgers, since an answer can touch two."""
        self._make_local_folder()
        return os.path.join(self.local, "lock")

    def read_local(self, name: str) -> str:
        """A file of the hooks' own state, or nothing. Losing one repeats a warning at worst."""
        path = os.path.join(self.local, name)
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")

    def read_local_json(self, name: str) -> dict[str, object]:
        """The object in such a file: empty if it is missing or damaged."""
        try:
            data = json.loads(self.read_local(name))
        except (OSError, ValueError, RecursionError):
            return {}
        return data if isinstance(data, dict) else {}

    def write_local_json(self, name: str, data: object) -> None:
        self.write_local(name, json.dumps(data))

    def write_local(self, name: str, text: str) -> None:
        self._make_local_folder()
        self._write(name, text)

    def _make_local_folder(self) -> None:
        if not self.read_local(".gitignore"):
            self._write(".gitignore", "*\n")

    def _write(self, name: str, text: str) -> None:
        path = os.path.join(self.local, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.islink(path):  # A link in a cloned project must not make a hook write elsewhere.
            os.unlink(path)
        write_atomic(path, text)


def is_plain_name(name: str) -> bool:
    looks_like_a_path = name == "." or any(part in name for part in ("/", "\\", ".."))
    return bool(name.strip()) and name.isprintable() and len(name.encode()) <= 200 and not looks_like_a_path


def find_project(start: str) -> Project | None:
    """The nearest folder with `.forge/`, no higher than the git root and never the home folder."""
    roots = (folder for folder in _candidates(start) if os.path.isdir(os.path.join(folder, FORGE)))
    root = next(roots, None)
    return Project(root) if root else None


def find_or_place_project(start: str) -> Project:
    """The project that exists, or else the place for one: the git root, or without git `start` itself."""
    if project := find_project(start):
        return project
    folders = _candidates(start)
    if not folders:
        raise UsageError("the home folder cannot be a project", "Go to the project's folder first.")
    return Project(folders[-1] if git.is_root(folders[-1]) else folders[0])


def _candidates(start: str) -> list[str]:
    home = os.path.realpath(os.path.expanduser("~"))
    folder = os.path.realpath(start)
    folders: list[str] = []
    while folder != home and folder not in folders:
        folders.append(folder)
        if git.is_root(folder):
            break
        folder = os.path.dirname(folder)
    return folders


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UsageError(f"cannot read {folder}: {error.strerror}", "Make it a readable folder.") from None
