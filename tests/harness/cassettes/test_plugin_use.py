import json

import pytest

from askgate.harness.cassettes.plugin_use import PluginParts, used_parts
from askgate.harness.events import SubagentStarted, ToolCalled, ToolReturned, UserSaid
from askgate.harness.snapshots import Snapshot

FILES = {
    ".claude-plugin/plugin.json": json.dumps({"name": "office", "skills": ["./more"], "description": "See guide.md"}),
    "CHANGELOG.md": "",
    "guide.md": "See unused.sh",
    "agents/writer.md": "---\nname: scribe\nskills: [memo]\n---\n",
    "bin/stamp": "",
    "commands/git/ship.md": "Status: !`${CLAUDE_PLUGIN_ROOT}/tools/state.sh`. Read guide.md if in doubt.",
    "lib/money/__init__.py": "",
    "more/extra/SKILL.md": "",
    "skills/memo/SKILL.md": "Keep to HISTORY.md.",
    "skills/memo/HISTORY.md": "",
    "skills/memo/CHANGELOG.md": "",
    "templates/letter.txt": "",
    "tools/fill.py": 'from money import cents\nFORMS = HERE / "templates"',
    "tools/state.sh": "",
    "tools/unused.sh": "",
}
MEMO = {"skills/memo/SKILL.md", "skills/memo/HISTORY.md"}
TOOLS = {"tools/fill.py", "tools/state.sh", "tools/unused.sh", "lib/money/__init__.py", "templates/letter.txt"}
LOOSE = TOOLS | {"guide.md", "bin/stamp"}


def shell(command):
    return ToolCalled("1", "Bash", {"command": command})


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ([UserSaid("Write a memo, and /ship it"), shell("cat guide.md /@skill12/guide.md")], set()),
        ([UserSaid("/office:git:ship now")], {"commands/git/ship.md", "tools/state.sh"}),
        ([UserSaid("Go"), UserSaid("/extra")], {"more/extra/SKILL.md"}),
        ([SubagentStarted("1", "office:scribe")], {"agents/writer.md", *MEMO}),
        ([shell("sed -n 1,9p .agents/skills/memo/SKILL.md")], MEMO),
        ([shell("stamp --today")], {"bin/stamp"}),
        ([shell('cat "/@skill1"/guide.md /@skill1/CHANGELOG.md')], {"guide.md", "CHANGELOG.md"}),
        ([shell("python3 $CLAUDE_PLUGIN_ROOT/tools/fill.py")], TOOLS - {"tools/state.sh", "tools/unused.sh"}),
        ([shell("for one in a b; do sh /@skill1/tools/$one.sh; done")], TOOLS),
        ([shell("cd /@skill1"), shell("cat skills/memo/HISTORY.md")], {*LOOSE, "skills/memo/HISTORY.md"}),
        (
            [ToolCalled("1", "Grep", {"path": "/@skill1"}), ToolReturned("1", "/@skill1/CHANGELOG.md:1:x")],
            {*LOOSE, "CHANGELOG.md"},
        ),
        (
            [SubagentStarted("1", "workflow", opaque=True)],
            {*LOOSE, *MEMO, "agents/writer.md", "commands/git/ship.md", "more/extra/SKILL.md"},
        ),
    ],
)
def test_the_files_that_count_in_full(tmp_path, log, expected):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    plugin = PluginParts(Snapshot(tmp_path, follow_links=True))
    files = {name for part in used_parts(plugin, "/@skill1", log) for name in plugin.files_in(part)}
    assert files - set(plugin.config) == expected


def test_a_server_that_is_started_as_a_module_counts(tmp_path):
    (tmp_path / ".mcp.json").write_text(json.dumps({"shop": {"command": "python3", "args": ["-m", "server"]}}))
    for name in ("server.py", "other.py"):
        (tmp_path / name).touch()
    assert used_parts(PluginParts(Snapshot(tmp_path, follow_links=True)), "/@skill1", []) == ["server.py"]
