import subprocess

import pytest

from askgate.harness.ignoring import IgnoreRules
from askgate.harness.snapshots import Snapshot

FILES = ["a.md", "a.log", "é b.txt", "build/keep", "build/out", "docs/a.md", "docs/build/x", "docs/deep/a.log", "#x"]


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("*.log\nbuild/", ""),
        ("*.log", "!deep/*.log"),
        ("/skill/build\n/a.md", ""),
        ("**/build/*\n!**/build/keep", ""),
        ("build/\n!keep", "/a.md"),
        ("*\n!*/\n!*.md", ""),
        ("skill/**/a.*  \r\n\\#x\r\n# a.md\r\n", ""),
        ("\ufeffé b.txt\n!\n[\n\\", "*"),
    ],
)
def test_it_leaves_out_what_git_does(tmp_path, outer, inner):
    skill = tmp_path / "skill"
    for name, text in {**dict.fromkeys(FILES, ""), "../.gitignore": outer, "docs/.gitignore": inner}.items():
        (skill / name).parent.mkdir(parents=True, exist_ok=True)
        (skill / name).write_bytes(text.encode())
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    listed = subprocess.check_output(["git", "ls-files", "-z", "--others", "--exclude-standard"], cwd=skill)
    assert Snapshot(skill, follow_links=True, rules=IgnoreRules(skill, skill)).names == sorted(
        listed.decode().split("\0")[:-1]
    )
