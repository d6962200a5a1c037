"""What lets two branches add to one ledger, and a plain `git merge` keep both.

Git's built-in `union` driver keeps both sides' lines. It joins lines that both sides share at the start or the end
of what they added, so an entry starts with its id and ends with `opened_at`, which differ.
"""

import os
import re

from askgate.sensor.ledger import git
from askgate.sensor.ledger.plain_layout import Row
from askgate.sensor.ledger.project import FORGE, Project
from askgate.support.edited_file import EditedFile

LAST_KEY = "opened_at"
_ATTRIBUTES = ("clarify.yaml merge=union", "/decisions/*.jsonl merge=union")
_MAIN_BRANCHES = ("main", "master")


def ask_git_to_keep_both_sides(project: Project) -> None:
    file = EditedFile(os.path.join(project.root, FORGE, ".gitattributes"))
    named = {line.split()[0] for line in file.text.splitlines() if line.strip()}
    missing = [line for line in _ATTRIBUTES if line.split()[0] not in named]
    if missing and not os.path.islink(file.path):
        file.write("\n".join([*file.text.splitlines(), *missing, ""]))


def branch_suffix(project: Project, question: str) -> str:
    """What keeps the ids that are given out here apart from those of other branches and clones, alike in every run."""
    from hashlib import sha256

    branch, folder = git.branch(project.root), git.git_folder(project.root)
    if folder is None or (branch in _MAIN_BRANCHES and not os.path.isdir(os.path.join(folder, "refs/remotes"))):
        return ""
    return "-" + sha256(os.fsencode(f"{branch} {question}")).hexdigest()[:4]


def rename_merged_ids(rows: list[Row]) -> None:
    """`--id` can still give out one id twice. Of such questions, the later in the file is `ID-2`."""
    taken = {row.get("id") for row in rows}
    times: dict[str, set[str]] = {}
    for row in rows:
        if "id" in row and LAST_KEY in row:
            known = times.setdefault(row["id"], set())
            if known and row[LAST_KEY] not in known:
                row["id"] = next(name for n in range(2, len(taken) + 3) if (name := f"{row['id']}-{n}") not in taken)
                taken.add(row["id"])
            known.add(row[LAST_KEY])


def repaired(text: str) -> str:
    """With the id line back that two entries shared, and one time where both sides did the same to a question."""
    joined = r'(?m)^( *- +id: .*\n)( +question: .*\n(?: +\w+: .*\n)*? +opened_at: ".*\n)(?= +question: )'
    count = 1
    while count:
        text, count = re.subn(joined, r"\1\2\1", text)
    return re.sub(r'(?m)^(( +(?:opened|answered|waived)_at: )".*\n)(?:\2".*\n)+', r"\1", text)
