"""What `init` and `install` settle about the decision log."""

import os
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor.ledger import consent
from askgate.sensor.ledger.merging import ask_git_to_keep_both_sides
from askgate.sensor.ledger.project import Project


def choose_decisions(root: Path | None, keep: bool | None, share: bool | None, *, dry_run: bool) -> str:
    """Store the choice, and return what the user must be told. What is not given stays as it was chosen before."""
    if share and root is None:
        raise UsageError("only a project can share its decisions", "Run `askgate init --share-decisions` in it.")
    if share and keep is False:
        raise UsageError("--share-decisions contradicts --no-decisions", "Give one of them.")
    project = Project(root) if root else None
    choice = consent.projects_choice(project) if project else consent.users_choice()
    was_shared = choice.share
    choice.keep = bool(share) or (choice.keep is not False if keep is None else keep)
    choice.share = was_shared if share is None else share
    if not dry_run:
        if project:
            ask_git_to_keep_both_sides(project)
            consent.prepare_folder(project, share=choice.share)
        choice.save()
    if not choice.keep:
        return "Decisions: your answers are not stored. To keep them, add --decisions."
    if project and consent.users_choice().keep is False:
        return (
            "Decisions: your answers are not stored, as you chose for all projects. See `askgate install --decisions`."
        )
    seen_by = "for git to take" if choice.share else "which git ignores"
    notice = f"Decisions: your answers are kept in .forge/decisions/, {seen_by}. To decline, add --no-decisions."
    untrack = " If git already holds them, run `git rm -r --cached .forge/decisions`."
    return notice + (untrack if was_shared and not choice.share else "")


def withdraw_users_consent() -> None:
    """A refusal stays, since it also holds for the projects that are still wired."""
    choice = consent.users_choice()
    if choice.keep:
        with suppress(OSError):  # At the first folder that is not empty.
            os.unlink(choice.path)
            for folder in Path(choice.path).parents[:2]:
                folder.rmdir()
