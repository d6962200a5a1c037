"""Letting two branches add to one ledger, so that a plain `git merge` keeps both.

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
_RESOLUTION_KEYS = (
    *("status", "answered_at", "tool", "answer_digest", "other_digests", "claimed_digest", "asked_as", "evidence"),
    *("source", "replied_by", "waived_at", "waived_by", "reason", "reopened"),
)


def ask_git_to_keep_both_sides(project: Project) -> None:
    file = EditedFile(os.path.join(project.root, FORGE, ".gitattributes"))
    named = {line.split()[0] for line in file.text.splitlines() if line.strip()}
    missing = [line for line in _ATTRIBUTES if line.split()[0] not in named]
    if missing and not os.path.islink(file.path):
        file.write("\n".join([*file.text.splitlines(), *missing, ""]))


def branch_suffix(project: Project, question: str) -> str:
    """A suffix that keeps a new id apart from those of other branches and clones. It is the same in every run."""
    from hashlib import sha256

    branch, folder = git.branch(project.root), git.git_folder(project.root)
    if folder is None or (branch in _MAIN_BRANCHES and not os.path.isdir(os.path.join(folder, "refs/remotes"))):
        return ""
    return "-" + sha256(os.fsencode(f"{branch} {question}")).hexdigest()[:4]


def rename_merged_ids(rows: list[Row]) -> None:
    """Rename the later of two questions with one id to `ID-2`. `--id` can give one out on two branches."""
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
    """`text` without the repeated keys that a union merge can leave, which are not valid YAML."""
    text = _with_shared_ids_repeated(text)
    text = re.sub(r'(?m)^( +opened_at: ".*\n)(?: +opened_at: ".*\n)+', r"\1", text)  # Both sides opened it.
    return re.sub(r"(?m)^( *- +)id: .*\n(?: +\w+: .*\n)+", _with_one_resolution, text)


def _with_shared_ids_repeated(text: str) -> str:
    """`text` with an id line for each entry. Git keeps one for two entries that start with the same."""
    joined = r'(?m)^( *- +id: .*\n)( +question: .*\n(?: +\w+: .*\n)*? +opened_at: ".*\n)(?= +question: )'
    count = 1
    while count:
        text, count = re.subn(joined, r"\1\2\1", text)
    return text


def _with_one_resolution(entry: re.Match[str]) -> str:
    """The entry with the first of two like resolutions. If they differ, nobody chose, so it is open again."""
    if entry[0].count("answered_at") + entry[0].count("waived_at") < 2:  # Nearly all, so it pays to be quick.
        return entry[0]
    indent = " " * len(entry[1])
    fields = [(line.removeprefix(indent).partition(":")[0], line) for line in entry[0].splitlines(keepends=True)]
    if sum(key in ("answered_at", "waived_at") for key, _ in fields) < 2:
        return entry[0]
    differ = any(len({line for key, line in fields if key == name}) > 1 for name in ("status", "answer_digest"))
    lines, seen = [], set()
    for key, line in dict.fromkeys(fields):  # Lines between two that differ are there twice.
        if key not in _RESOLUTION_KEYS or not (differ or key in seen):
            lines.append(line)
        elif key == "status" and key not in seen:
            lines += [f"{indent}status: open\n", f'{indent}reopened: "two branches resolved it differently"\n']
        seen.add(key)
    return "".join(lines)
