"""What a folder stands for, in every command that takes one."""

import subprocess

import pytest

from tests.kit import BIN
from tests.kit.repositories import commit, write_files

STRAY = "prompt: Go\nsession: {setup: [touch ran]}\nassert: [{result: success}]\n"
OWN = {
    "evals/first.yaml": STRAY,
    "docs/second.scenario.yaml": STRAY,
    ".claude/skills/report/third.scenario.yaml": STRAY,
}
OTHERS = (
    *("notes.yaml", "docs/notes.yaml", "docs/.old/notes.yaml", "evals/fixtures/app/config.yaml"),
    *(f"{folder}/a.scenario.yaml" for folder in (".old", ".claude/worktrees/w", "vendor/lib", "build", "env", "clone")),
    *(f"{folder}/evals/evals.json" for folder in (".old", "third_party/lib", "build")),
)


@pytest.fixture
def shop(tmp_path):
    shop = tmp_path / "shop"
    commit(shop, OWN | {".gitignore": "build/\n"})
    commit(shop / "clone", {"README.md": ""})
    return write_files(shop, dict.fromkeys(OTHERS, STRAY) | {"env/pyvenv.cfg": ""})


def test_a_project_stands_only_for_files_that_are_meant_as_tests(askgate, shop):
    listed = askgate("run", ".", "--dry-run", "--output-format", "json", cwd=shop).json["scenarios"]
    assert sorted(listed) == sorted(OWN)
    cases = askgate("eval", ".", "--dry-run", "--output-format", "json", cwd=shop).json["summary"]["cases"]
    assert sorted(case["name"] for case in cases) == ["first", "second", "third"]
    assert "3 scenarios" in askgate("lint", shop).stderr
    collected = subprocess.run([BIN / "pytest", "--co", "-q"], cwd=shop, capture_output=True, text=True).stdout
    assert [line.partition("::")[0] for line in collected.splitlines() if "::" in line] == ["docs/second.scenario.yaml"]


@pytest.mark.parametrize("named", ["docs/.old", "build", "vendor", "clone", "notes.yaml"])
def test_what_is_named_counts_wherever_it_lies(askgate, shop, named):
    assert "1 scenario" in askgate("lint", named, cwd=shop).stderr
