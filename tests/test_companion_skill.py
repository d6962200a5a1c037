"""The plugin in plugin/, on the real Claude Code."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from askgate import __version__
from askgate.llm.claude_binary import offline_environment
from tests.kit import CLAUDE, ROOT
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, FORMAT, PARTS, call, write_skill

SKILL = (ROOT / "plugin/skills/drive/SKILL.md").read_text(encoding="utf-8")
COMMANDS = [line for block in re.findall(r"```sh\n(.*?)```", SKILL, re.DOTALL) for line in block.splitlines()]
FLAGS = dict(re.findall(r"^\| (.+?) \| `(--.+?)`", SKILL, re.MULTILINE))  # The first form in each row of its table.


@pytest.fixture
def claude(tmp_path):
    def run(*arguments, model=None):
        environment = os.environ | offline_environment(Path.home(), (model or idle_model).url)
        done = subprocess.run(
            [CLAUDE, *map(str, arguments)], cwd=tmp_path, env=environment, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    with scripted_model({"turns": [DONE]}, tmp_path) as idle_model:
        yield run


def fill(command, **words):
    return re.sub(rf"\b({'|'.join(words)})\b", lambda found: str(words[found[1]]), command)


def test_the_plugin_is_valid_and_has_the_packages_version(claude):
    for folder in (ROOT, ROOT / "plugin"):
        assert "Validation passed" in claude("plugin", "validate", "--strict", folder)
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.agent
def test_one_agent_installs_the_skill_and_drives_another_with_its_commands(claude, tmp_path):
    for part in (".claude-plugin", "plugin"):
        shutil.copytree(ROOT / part, tmp_path / "checkout" / part)
    claude("plugin", "marketplace", "add", tmp_path / "checkout")
    claude("plugin", "install", "askgate@askgate")

    (work := tmp_path / "drive").mkdir()
    words = {"SKILL": write_skill(tmp_path), "PROMPT": "Write the report.", "WORK": work, "NAME": "report"}
    *start, answer, read, scaffold, record, replay = (fill(command, **words) for command in COMMANDS)

    def answer_with(seq, row, **words):
        return fill(answer.replace("--choose 'LABEL'", FLAGS[row]), N=seq, **words)

    answers = [
        fill(answer, N=1, LABEL="PDF"),
        answer_with(2, "A question with `multiSelect`", LABEL="Summary", OTHER="Risks"),
        answer_with(3, "A question that no option matches", QUESTION="Which tone?", WORDS="Dry but kind"),
        answer_with(4, "`permission`"),
        answer_with(5, 'A question with `"prose": true`', WORDS="Autumn figures"),
    ]
    driver = [call("Skill", skill="askgate:drive")]
    driver += [{"shell": command} for command in (*start, *answers, read, scaffold, record, replay)]
    driven = [{"ask": FORMAT}, {"ask": PARTS}, {"ask": {"question": "Which tone?", "options": ["Formal", "Warm"]}}]
    driven += [call("Read", file_path=str(tmp_path / "checkout/plugin/.claude-plugin/plugin.json"))]
    driven += [{"say": "What is the title?"}, DONE]
    # Both agents call this one model, which tells the driven one by its prompt.
    with scripted_model({"turns": [*driver, DONE], "subagents": {"Write the report.": driven}}, tmp_path) as model:
        flags = ("--allowedTools", "Bash,Skill", "--output-format", "stream-json", "--verbose")
        lines = claude("-p", "Try out my skill.", *flags, model=model).splitlines()

    blocks = [
        block for line in map(json.loads, lines) if line["type"] == "user" for block in line["message"]["content"]
    ]
    results = [block for block in blocks if block["type"] == "tool_result"]
    assert [result for result in results if result.get("is_error")] == []
    assert "# Drive a skill with askgate" in model.received
    *_, last_answer, result_file, _, _, replayed = (result["content"] for result in results)
    assert last_answer.endswith('{"done":true}')
    result = json.loads(result_file)
    assert result["verdict"]["pass"]
    assert [(decision["by"], decision["delivered"]) for decision in result["decisions"]] == [("external", True)] * 5
    assert result["decisions"][1]["detail"] == {"Which parts?": ["Summary", "Risks"]}
    assert "✓ passed" in replayed
    assert "Dry but kind" in (tmp_path / "report.cassette.json").read_text()
