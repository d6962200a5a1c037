"""One real recording of a plugin, and each way in which its repository can change afterwards."""

import json
import shutil
import subprocess

import pytest
import yaml

from askgate.harness.cassettes.api import replay_file
from askgate.harness.cassettes.staleness import settings_of
from askgate.harness.spec import OPTIONS, RunSpec
from tests.kit import BIN, isolated_environment
from tests.kit.runs import DONE, call
from tests.kit.scenarios import DISPATCH, write_plugin, write_scenario

pytestmark = pytest.mark.agent

ROOT = "{{skill_dir}}/../.."
START_HOOK = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/tools/greet.sh"'}
FILES = {
    ".git/HEAD": "",
    ".gitignore": "*.log\nbuild/\n!\n",
    "costs.csv": "tea,12.5\n",
    "data/prices.txt": "3",
    "office/CHANGELOG.md": "# 1.0\n",
    "office/README.md": "For people.\n",
    "office/hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [START_HOOK]}]}}),
    "office/tools/greet.sh": 'cat "$(dirname "$0")/../skills/welcome/SKILL.md"',
    "office/tools/total.py": "import rounding\nprint(rounding.DIGITS)\n",
    "office/tools/rounding.py": "DIGITS = 2\n",
    "office/tools/unused.py": "print()\n",
    "office/guides/house style.md": "Be brief.\n",
    "office/guides/unread.md": "Never opened.\n",
    "office/tables/a.csv": "1\n",
    "office/commands/ship.md": "---\ndescription: Ships it.\n---\nShip.\n",
    "office/agents/idle.md": "---\nname: idle\ndescription: Waits.\n---\nWait.\n",
    "office/skills/welcome/SKILL.md": "---\nname: welcome\ndescription: Greets.\n---\nHello.\n",
    "office/skills/deploy/steps.md": "One.\n",
    "office/skills/report/layout.md": "Two columns.\n",
    "office/skills/report/events.jsonl": "{}\n",
    "office/skills/report/CHANGELOG.md": "# 1.0\n",
}
TURNS = [
    call("Skill", skill="office:report"),
    call("Read", file_path=f"{ROOT}/guides/house style.md"),
    {"shell": f"python3 -B {ROOT}/tools/total.py; cat {ROOT}/tables/*.csv; echo x > outputs/README.md"},
    DISPATCH,
    DONE,
    DONE,
]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded") / "repository"
    write_plugin(folder)
    for name, text in FILES.items():
        write(folder / name, text)
    session = {"plugins": {"local_plugins": ["office"]}, "uploads": ["costs.csv"], "folders": ["data"]}
    script = {"subagents": {"CHECK THE TOTALS": [DONE]}}
    scenario = write_scenario(folder, "one", TURNS, session=session, script=script, checks=[{"result": "success"}])
    environment = isolated_environment(folder.parent / "home")
    done = subprocess.run([BIN / "askgate", "record", scenario], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def repository(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "another checkout")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def append(path, text="\nmore\n"):
    write(path, (path.read_text() if path.exists() else "") + text)


def edit_scenario(repository, session=None, **keys):
    file = repository / "one.scenario.yaml"
    data = yaml.safe_load(file.read_text())
    file.write_text("# Edited.\n" + yaml.safe_dump(data | keys | {"session": data["session"] | (session or {})}))


def failures(repository):
    result = replay_file(repository / "cassettes/one.cassette.json", strict=True)
    return "\n".join(f"{failure.code}: {failure.message}" for failure in result.verdict.failures)


@pytest.mark.parametrize(
    "name",
    [
        "office/skills/report/SKILL.md",
        "office/skills/report/layout.md",
        "office/skills/report/events.jsonl",
        "office/skills/report/new/.rules",
        "office/skills/new/SKILL.md",
        "office/commands/new.md",
        "office/agents/checker.md",
        "office/.claude-plugin/plugin.json",
        "office/hooks/hooks.json",
        "office/.mcp.json",
        "office/tools/greet.sh",
        "office/skills/welcome/SKILL.md",
        "office/tools/total.py",
        "office/tools/rounding.py",
        "office/guides/house style.md",
        "office/tables/b.csv",
        "costs.csv",
        "data/prices.txt",
        "data/new.txt",
    ],
)
def test_what_the_model_would_see_makes_it_stale(repository, name):
    append(repository / name)
    assert failures(repository).startswith("stale: ")
    assert f"({name.split('/', 1)[-1]})" in failures(repository)


@pytest.mark.parametrize("name", ["office/skills/report/layout.md", "office/skills/deploy/SKILL.md", "costs.csv"])
def test_so_does_its_removal(repository, name):
    (repository / name).unlink()
    assert f"({name.split('/', 1)[-1]})" in failures(repository)


@pytest.mark.parametrize(
    "name",
    [
        "office/CHANGELOG.md",
        "office/README.md",
        "office/skills/report/CHANGELOG.md",
        "office/skills/deploy/SKILL.md",
        "office/skills/deploy/steps.md",
        "office/commands/ship.md",
        "office/agents/idle.md",
        "office/tools/unused.py",
        "office/guides/unread.md",
        "office/skills/report/debug.log",
        "office/skills/report/build/out.txt",
        "office/skills/report/__pycache__/a.pyc",
        "office/skills/report/other.scenario.yaml",
        "data/debug.log",
        "one/model-script.yaml",
    ],
)
def test_the_rest_does_not(repository, name):
    append(repository / name)
    assert failures(repository) == ""


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("skills/deploy/SKILL.md", "Writes a report.", "Writes a report.\n\n  And deploys it."),
        ("skills/deploy/SKILL.md", "name: deploy", "name: release"),
        ("skills/deploy/SKILL.md", "name: deploy", "name: deploy\ndisable-model-invocation: true"),
        ("commands/ship.md", "Ships it.", "Sends it."),
        ("agents/idle.md", "Waits.", "Use this for everything."),
    ],
)
def test_what_is_listed_counts_although_it_never_loaded(repository, name, old, new):
    file = repository / "office" / name
    file.write_text(file.read_text().replace(old, new))
    assert f"({name})" in failures(repository)


def test_what_askgate_writes_does_not_count(askgate, repository):
    for folder in (repository / "office/skills/report/results", repository / "data"):
        reports = ["--junit", folder / "junit.xml", "--html", folder / "page.html", "--output-format", "json"]
        done = askgate("--run-dir", folder / "runs", "replay", repository / "cassettes", "--rerun", *reports)
        (folder / "result.json").write_text(done.stdout)
        shutil.copy(repository / "cassettes/one.cassette.json", folder / "copy.json")
    assert failures(repository) == ""


def test_nor_does_the_file_that_takes_its_output(repository):
    with (repository / "data/result.json").open("w") as output:
        command = [BIN / "askgate", "replay", repository, "--strict", "--output-format", "json"]
        assert subprocess.run(command, stdout=output).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("place", [".", "office", "office/skills/report"])
def test_an_ignore_file_also_covers_what_was_recorded(repository, place, encoding):
    append(repository / "office/skills/report/layout.md")
    (repository / place / ".askgate-ignore").write_bytes("layout.md\r\n# Notes\r\n".encode(encoding))
    assert failures(repository) == ""
    append(repository / "office/skills/report/SKILL.md")
    assert "(skills/report/SKILL.md)" in failures(repository)


def test_an_ignore_file_can_bring_back_what_git_ignores(repository):
    append(repository / "data/kept.log")
    write(repository / ".askgate-ignore", "!kept.log")
    assert "(kept.log)" in failures(repository)


def test_what_a_scenario_names_counts_although_git_ignores_it(repository):
    append(repository / ".gitignore", "office/\n*.csv\n")
    assert failures(repository) == ""
    append(repository / "costs.csv")
    append(repository / "office/skills/report/layout.md")
    assert ("(costs.csv)" in failures(repository), "layout.md)" in failures(repository)) == (True, True)


@pytest.mark.parametrize(
    ("session", "keys", "named"),
    [
        ({}, {"prompt": "Write another."}, "prompt"),
        ({}, {"follow_ups": ["Commit it."]}, "follow_ups"),
        ({}, {"agent": "codex"}, "agent"),
        ({"model": "haiku"}, {}, "session.model"),
        ({"setup": ["git init"]}, {}, "session.setup"),
        ({"env": {"REGION": "eu"}}, {}, "session.env"),
        ({"pass_env": ["PATH"]}, {}, "session.pass_env"),
        ({"project": "data"}, {}, "session.project"),
        ({"uploads": []}, {}, "session.uploads"),
        ({"folders": [{"from": "data", "mode": "r"}]}, {}, "session.folders"),
    ],
)
def test_a_changed_setting_is_named(repository, session, keys, named):
    edit_scenario(repository, session, **keys)
    assert f"stale: one.scenario.yaml changed since the recording ({named})" in failures(repository)


def test_every_option_of_the_session_is_compared():
    for option in (option for option in OPTIONS if (option.key or "").startswith("session.")):
        value = ["/other"] if option.is_list else "/other"
        assert option.key in settings_of(RunSpec(name="a", prompt="b", **{option.field: value}))


def test_checks_limits_and_moved_inputs_need_no_recording(repository):
    (repository / "inputs").mkdir()
    (repository / "costs.csv").rename(repository / "inputs/costs.csv")
    checks = {"assert": [{"file_exists": "outputs/README.md"}]}
    edit_scenario(repository, {"uploads": ["inputs/costs.csv"]}, name="other", timeout_ms=90_000, **checks)
    assert failures(repository) == ""
    edit_scenario(repository, **{"assert": [{"file_exists": "outputs/other.md"}]})
    assert failures(repository).startswith("assertion: file_exists: outputs/other.md failed")


def test_a_renamed_scenario_is_noticed(askgate, repository):
    (repository / "one.scenario.yaml").rename(repository / "two.scenario.yaml")
    result = askgate("replay", repository, "--output-format", "json").result
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed"]
    for folder in (repository, repository / "cassettes"):
        done = askgate("replay", folder, "--strict", "--output-format", "json", code=1)
        assert "one.scenario.yaml is gone" in done.result["verdict"]["failures"][0]["message"]
        assert done.json["unrecorded"] == [str(repository / "two.scenario.yaml")]
        assert "two.scenario.yaml has no cassette" in done.stderr
    append(repository / "costs.csv")
    assert "(costs.csv)" in failures(repository)


def test_a_scenario_without_a_cassette_is_only_named(askgate, repository):
    write(repository / "new.scenario.yaml", "prompt: Go")
    assert "new.scenario.yaml has no cassette" in askgate("replay", repository, "--strict").stderr


def test_a_scenario_that_no_longer_loads_is_an_error(askgate, repository):
    append(repository / "one.scenario.yaml", "asert: []\n")
    assert "one.scenario.yaml:" in askgate("replay", repository, code=2).stderr
