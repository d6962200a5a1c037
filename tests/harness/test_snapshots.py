import shutil

import pytest

from askgate.harness.snapshots import Snapshot, walk
from tests.kit.suites import write_files

FILES = {"SKILL.md": "Add.\n", "data/rates.csv": "1\n", "run.sh": "", ".gitignore": "dist/", "dist/app.js": ""}
RUN = {f"out/{name}": "" for name in ("status.json", "events.jsonl", "gates.jsonl", "work/copy.md")}


def identity(folder):
    return Snapshot(folder, follow_links=True, is_hidden=lambda path: path.name == "evals").identity


@pytest.mark.parametrize(
    "edit",
    [
        lambda skill: write_files(skill, {"data/rates.csv": "2\n"}),
        lambda skill: write_files(skill, {"data/rates.csv": "1\r\n"}),
        lambda skill: write_files(skill, {"dist/app.js": "built"}),
        lambda skill: write_files(skill, {"node_modules/left/index.js": ""}),
        lambda skill: write_files(skill, {"data/status.json": "{}", "data/events.jsonl": ""}),
        lambda skill: write_files(skill.parent, {"beside/terms.txt": "new"}),
        lambda skill: (skill / "data/rates.csv").rename(skill / "data/rates.old"),
        lambda skill: (skill / "run.sh").chmod(0o755),
        lambda skill: (skill / "run.sh").unlink(),
    ],
)
def test_any_edit_changes_the_identity(tmp_path, edit):
    skill = write_files(tmp_path / "skill", FILES)
    (skill / "linked").symlink_to(write_files(tmp_path / "beside", {"terms.txt": "old"}))
    before = identity(skill)
    edit(skill)
    assert identity(skill) != before


def test_a_move_tests_and_what_tools_write_do_not(tmp_path):
    skill = write_files(tmp_path / "skill", FILES)
    other = shutil.copytree(skill, tmp_path / "elsewhere")
    more = {"a.scenario.yaml": "", "evals/a.md": "", ".git/HEAD": "", "data/__pycache__/a.pyc": ""}
    write_files(other, more | RUN | {"result.json": {"tool": "askgate"}})
    assert identity(other) == identity(skill)


def test_a_copy_is_the_same_and_stays_so(tmp_path):
    skill = write_files(tmp_path / "skill", FILES | RUN)
    (skill / "empty").mkdir()
    (skill / "run.sh").chmod(0o755)
    (skill / "data/up").symlink_to("..")
    before = identity(skill)
    Snapshot(skill, follow_links=True).copy_to(copy := tmp_path / "copy")
    write_files(skill, {"SKILL.md": "Subtract.\n"})
    assert identity(copy) == before
    assert set(walk(copy)) == {*FILES, "data/", "dist/", "empty/"}
