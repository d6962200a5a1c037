"""Putting a site's pieces into their files, and taking them out again."""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.hosts.base import Host
from askgate.sensor.install import receipts
from askgate.sensor.install.host_site import HostSite, own_path, user_folder
from askgate.sensor.install.pieces import GuideBlock, NotOurs, Piece, PromptFile
from askgate.sensor.ledger import decisions
from askgate.sensor.ledger.merging import ask_git_to_keep_both_sides
from askgate.sensor.ledger.project import FORGE, Project, find_project
from askgate.support.edited_file import EditedFile
from askgate.support.text import one_line


class FileOutcome(NamedTuple):
    path: Path
    # "kept": a prompt that the user wrote or edited, which is no error. "refused": the file cannot be edited safely.
    action: Literal["created", "updated", "removed", "unchanged", "kept", "refused"]
    problem: UsageError | None = None
    snippet: str = ""


def is_found(host: Host) -> bool:
    chosen = os.environ.get(f"ASKGATE_{host.name.upper()}_BIN", "")
    return bool(host.programs) and (any(map(shutil.which, (chosen, *host.programs))) or user_folder(host).is_dir())


def default_hosts(root: Path | None, cwd: Path) -> list[Host]:
    """The hosts to wire if none is named. For a project: those wired before, else those it shows signs of."""
    if root:
        if wired := [site.host for site in sites_at(root, cwd) if is_wired(site)]:
            return wired
        if used := [host for host in hosts.every() if any((root / sign).exists() for sign in host.project_signs)]:
            return used
    return list(filter(is_found, hosts.every()))


def is_in_place(piece: Piece) -> bool:
    try:
        return piece.is_in(EditedFile(piece.path).text)
    except UsageError:
        return False


def is_wired(site: HostSite) -> bool:
    """Whether its hooks are in place, if it has any at this level. The guide proves nothing: hosts share AGENTS.md."""
    # Without hooks, that is its mark, or for the first releases its last command.
    others = [piece for piece in site.pieces[-2:] if not isinstance(piece, GuideBlock)]
    return any(map(is_in_place, [piece for piece in site.pieces if piece.is_hook] or others))


def make_forge(root: Path) -> None:
    """Make `.forge/` with a file in it, so that git carries the folder to teammates."""
    ignore = EditedFile(root / FORGE / ".gitignore")
    if not ignore.exists:
        ignore.write("/clarify/\n")


def install(
    site: HostSite, *, dry_run: bool = False, keep_receipts: bool = True, commands: bool = False
) -> list[FileOutcome]:
    """Wire the site. Without `commands` it adds none, but keeps those that are there up to date."""
    outcomes = []
    for piece in site.pieces:
        if isinstance(piece, PromptFile) and not (commands or is_in_place(piece)):
            continue
        try:
            file = _open(site, piece)
            text = piece.add(file.text)
            if text != file.text and not dry_run:
                if keep_receipts:
                    _keep_receipt(site, piece, file, text)
                file.write(text)
            if text == file.text:
                outcomes.append(FileOutcome(piece.path, "unchanged"))
            else:
                outcomes.append(FileOutcome(piece.path, "updated" if file.exists else "created"))
        except UsageError as error:
            outcomes.append(_not_changed(piece, error)._replace(snippet=piece.snippet()))
    return outcomes


def uninstall(site: HostSite, staying: list[HostSite], *, dry_run: bool = False) -> list[FileOutcome]:
    """What one of the `staying` sites also needs is left in place."""
    needed = {piece.path.resolve() for other in staying if is_wired(other) for piece in other.pieces}
    outcomes = []
    for piece in site.pieces:
        try:
            if os.path.exists(piece.path) and piece.path.resolve() not in needed:
                outcomes.append(_remove(site, piece, dry_run))
        except UsageError as error:
            if _mentions_us(piece.path):
                outcomes.append(_not_changed(piece, error))
    return outcomes


def _open(site: HostSite, piece: Piece) -> EditedFile:
    if site.is_project and not Path(os.path.realpath(piece.path)).is_relative_to(site.root.resolve()):
        raise UsageError(f"{piece.path} is a link to a place outside the project", "Edit that file yourself.")
    return EditedFile(piece.path)


def _keep_receipt(site: HostSite, piece: Piece, file: EditedFile, installed: str) -> None:
    if not file.exists:
        receipts.discard(piece.path)
        folder = next(parent for parent in piece.path.parents if parent.exists())
        with suppress(OSError):
            if folder != site.root and not any(folder.iterdir()):
                receipts.keep(folder, "", "")
    elif not piece.is_in(file.text):
        stripped = piece.remove(installed)
        if stripped != file.text or not stripped:
            receipts.keep(piece.path, stripped, file.text)


def _remove(site: HostSite, piece: Piece, dry_run: bool) -> FileOutcome:
    file = _open(site, piece)
    if not piece.is_in(file.text):
        return FileOutcome(piece.path, "unchanged")
    stripped = piece.remove(file.text)
    original = receipts.original(piece.path, stripped)
    is_deleted = not stripped and original is None and not piece.path.is_symlink()
    if not dry_run:
        if is_deleted:
            _delete(piece.path, site.root)
        else:
            file.write(stripped if original is None else original)
        receipts.discard(piece.path)
    return FileOutcome(piece.path, "removed" if is_deleted else "updated")


def _delete(path: Path, root: Path) -> None:
    try:
        path.unlink()
    except OSError as error:
        raise UsageError(f"cannot remove {path}: {error.strerror}", "Remove it yourself.") from None
    if path.suffix == ".py":
        shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)
    with suppress(OSError):  # Empty parents go too, unless a receipt says that they were there before.
        for folder in path.parents:
            if folder == root or any(folder.iterdir()):
                break
            if receipts.original(folder, "") is not None:
                receipts.discard(folder)
                break
            folder.rmdir()


def _not_changed(piece: Piece, error: UsageError) -> FileOutcome:
    return FileOutcome(piece.path, "kept" if isinstance(error, NotOurs) and not piece.is_hook else "refused", error)


def _mentions_us(path: Path) -> bool:
    try:
        return path.is_file() and b"askgate" in path.read_bytes().replace(b"\0", b"")
    except OSError:
        return True


def sites_at(project: Path | None, cwd: Path) -> list[HostSite]:
    return [HostSite(host, project, cwd) for host in hosts.every()]


def prepare_workspace(workspace: Path, host: str) -> None:
    """Make `.forge/` and wire `host` as for a project, naming this askgate by its full path.

    An agent that askgate has no description of gets what `generic` does.
    """
    make_forge(workspace)
    described = hosts.named(host if host in hosts.NAMES else "generic")
    site = HostSite(described, workspace, workspace, program=own_path())
    for outcome in install(site, keep_receipts=False, commands=True):
        if outcome.action == "refused" and outcome.problem:
            raise outcome.problem


def choose_decisions(root: Path | None, keep: bool | None, share: bool | None, *, dry_run: bool) -> str:
    """Store the choice, and return what the user must be told. What is not given stays as it was chosen before."""
    if share and root is None:
        raise UsageError("only a project can share its decisions", "Run `askgate init --share-decisions` in it.")
    if share and keep is False:
        raise UsageError("--share-decisions contradicts --no-decisions", "Give one of them.")
    if share and root and (kept := kept_secrets(root)):
        raise UsageError(*kept)
    project = Project(root) if root else None
    setting = decisions.project_consent(project) if project else decisions.user_consent()
    was_shared = setting.share
    if keep is None:
        keep = setting.keep is not False  # The default is yes, unless it was declined before.
    setting.keep = keep or bool(share)
    setting.share = was_shared if share is None else share
    if not dry_run:
        if project:
            ask_git_to_keep_both_sides(project)
            decisions.prepare_folder(project, share=setting.share)
        setting.save()
    if not setting.keep:
        return "Decisions: your answers are not stored. To keep them, add --decisions."
    if project and decisions.user_consent().keep is False:
        return (
            "Decisions: your answers are not stored, as you chose for all projects. See `askgate install --decisions`."
        )
    seen_by = "for git to take" if setting.share else "which git ignores"
    notice = f"Decisions: your answers are kept in .forge/decisions/, {seen_by}. To decline, add --no-decisions."
    untrack = " If git already holds them, run `git rm -r --cached .forge/decisions`."
    return notice + (untrack if was_shared and not setting.share else "")


def withdraw_user_consent() -> None:
    """Remove the user's consent. A refusal stays, since it also holds for the projects that are still wired."""
    setting = decisions.user_consent()
    if setting.keep:
        with suppress(OSError):  # `rmdir` fails at the first folder that is not empty.
            os.unlink(setting.path)
            for folder in Path(setting.path).parents[:2]:
                folder.rmdir()


def kept_secrets(cwd: Path) -> tuple[str, str] | None:
    """Which of the project's decisions hold a secret, and how to remove them."""
    project = find_project(str(cwd))
    if project is None or not (found := decisions.DecisionLog(project).with_secrets()):
        return None
    ids = [one_line(decision.id) for decision in found]
    forget = "; ".join(f"askgate decisions --forget {shlex.quote(name)}" for name in ids)
    detail = f"the decision log holds what looks like a secret, in {', '.join(ids)}"
    return detail, f"Run: {forget}. If the log was committed, change the secret too."
