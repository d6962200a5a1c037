"""The flags `--decisions` and `--share-decisions` of `init` and `install`."""

import os
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor.install.checks import kept_secrets
from askgate.sensor.ledger import consent
from askgate.sensor.ledger.merging import ask_git_to_keep_both_sides
from askgate.sensor.ledger.project import Project


def choose_decisions(root: Path | None, keep: bool | None, share: bool | None, *, dry_run: bool) -> str:
    """Store the choice, and return what the user must be told. What is not given stays as it was chosen before."""
    if share and root is None:
        raise UsageError("only a project can share its decisions", "Run `askgate init --share-decisions` in it.")
    if share and keep is False:
        raise UsageError("--share-decisions contradicts --no-decisions", "Give one of them.")
    if share and root and (kept := kept_secrets(root)):
        raise UsageError(*kept)
    project = Project(root) if root else None
    setting = consent.project_consent(project) if project else consent.user_consent()
    was_shared = setting.share
    if keep is None:
        keep = setting.keep is not False  # The default is yes, unless it was declined before.
    setting.keep = keep or bool(share)
    setting.share = was_shared if share is None else share
    if not dry_run:
        if project:
            ask_git_to_keep_both_sides(project)
            consent.prepare_folder(project, share=setting.share)
        setting.save()
    if not setting.keep:
        return "Decisions: your answers are not stored. To keep them, add --decisions."
    if project and consent.user_consent().keep is False:
        return (
            "Decisions: your answers are not stored, as you chose for all projects. See `askgate install --decisions`."
        )
    seen_by = "for git to take" if setting.share else "which git ignores"
    notice = f"Decisions: your answers are kept in .forge/decisions/, {seen_by}. To decline, add --no-decisions."
    untrack = " If git already holds them, run `git rm -r --cached .forge/decisions`."
    return notice + (untrack if was_shared and not setting.share else "")


def withdraw_user_consent() -> None:
    """A refusal stays, since it also holds for the projects that are still wired."""
    setting = consent.user_consent()
    if setting.keep:
        with suppress(OSError):  # `rmdir` fails at the first folder that is not empty.
            os.unlink(setting.path)
            for folder in Path(setting.path).parents[:2]:
                folder.rmdir()
