import json
import os
import re
import time
from pathlib import Path

import click
import pytest

from askgate.cli.app import COMMANDS
from askgate.cli.app import askgate as group
from tests.kit.runs import DONE, FORMAT, finished_run, live_run, write_skill

JSON = ("--output-format", "json")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "way_out"),
    [
        (["--decider-dir", "D", "--decider-cmd", "cat"], "Keep one"),
        (["--decider-dir", "D", "--on-unanswered", "fail"], "Keep one"),
        (["--decider-llm", "--on-unanswered", "first"], "Keep one"),
        (["--on-unanswered", "llm"], "--decider-llm"),
        (["--on-unanswered", "prompt"], "--decider-dir"),
        (["--intent", "Be brief"], "--decider-llm"),
        (["--permission-mode", "bypassPermissions"], "--allow-ungated"),
        (["--answer", "format"], "format=PDF"),
        (["--upload", "missing.csv"], "Check the path"),
        (["--folder", ""], "shell variable"),
        (["--model-script", "missing.yaml"], "Check the path"),
        (["--prompt-file", "prompt.txt"], "Either"),
        (["--agent", "nobody"], "--agent-cmd"),
        (["--run-dir", "runs"], "before the command"),
        (["--max-budget-usd", "nan"], "askgate skill --help"),
        (["--no-such-flag"], "askgate skill --help"),
    ],
)
def test_a_refusal_comes_first_and_names_the_way_that_works(askgate, tmp_path, flags, way_out):
    done = askgate("--run-dir", "runs", "skill", write_skill(tmp_path), "Go", *flags, *JSON, code=2)
    assert (done.json["command"], done.json["ok"], done.json["error"]["category"]) == ("skill", False, "usage")
    assert way_out in done.json["error"]["hint"]
    assert [path.name for path in tmp_path.iterdir()] == ["report"]


def test_an_empty_run_dir_does_not_name_the_current_folder(askgate):
    done = askgate("--run-dir", "", "prune", *JSON, code=2)
    assert (done.json["command"], "is empty" in done.json["error"]["message"]) == ("prune", True)


def test_a_dry_run_starts_nothing(askgate, tmp_path):
    (tmp_path / "prompt.txt").write_text("Write it.\r\n", encoding="utf-16")
    flags = ["--prompt-file", "prompt.txt", "--decider-dir", "D", "--dry-run", *JSON]
    assert askgate("skill", write_skill(tmp_path), *flags).json["plan"]["run"]["prompt"] == "Write it.\n"
    assert not (tmp_path / "D").exists()


def test_decide_tries_rules_and_channels_without_an_agent(askgate):
    sample = ["decide", "--question", "Tea?", "--option", "Yes", "--option", "No"]
    assert askgate(*sample, "--answer", "tea=no", *JSON).result["detail"] == {"Tea?": "No"}
    assert "no rule matches" in askgate(*sample, "--answer", "coffee=No", code=1).stderr
    deciding = askgate.start(*sample, "--decider-dir", "D", *JSON)
    assert json.loads(askgate("gates", "D", "--next").stdout)["questions"][0]["question"] == "Tea?"
    askgate("answer", "D", "--gate=1", "--choose=Yes")
    assert askgate.finish(deciding).result["by"] == "external"


def test_the_envelope_is_utf8_in_any_locale(askgate):
    flags = ["--question", "Tea?", "--option", "Thé", "--answer", "tea=1", *JSON]
    assert askgate("decide", *flags, env={"PYTHONIOENCODING": "ascii"}).result["detail"] == {"Tea?": "Thé"}


@pytest.mark.agent
def test_doctor_says_how_to_mend(askgate):
    assert "claude auth login" in askgate("doctor", code=1).stderr
    assert "ASKGATE_CLAUDE_BIN" in askgate("doctor", env={"ASKGATE_CLAUDE_BIN": "nowhere"}, code=1).stderr
    checks = askgate("doctor", *JSON, env={"ANTHROPIC_API_KEY": "dummy"}).json["results"]
    assert [(check["name"], check["ok"]) for check in checks[:3]] == [
        ("agent", True),
        ("login", True),
        ("sandbox", True),
    ]


@pytest.mark.agent
def test_doctor_counts_the_login_in_the_users_settings(askgate, tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text('{"apiKeyHelper": "echo dummy"}')
    assert "by api_key_helper, at api.anthropic.com" in askgate("doctor", env={"HOME": str(tmp_path)}).stderr


def test_help_lists_every_command_and_teaches_the_loop(askgate):
    text = askgate("--help").stdout
    assert all(f"\n  {name} " in text for name in COMMANDS)
    assert re.findall(r"(?m)^  (\w+)", text.partition("Start here:")[2])[:5] == [
        "demo",
        "doctor",
        "draft",
        "eval",
        "improve",
    ]
    assert "...\n" not in text.partition("Options:")[2]
    assert "askgate answer D --gate 1 --choose PDF --next" in text
    assert "nearest is 'gates'" in askgate("gate", code=2).stderr
    assert "\nWho answers the agent:\n" in askgate("eval", "-h").stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_a_few_flags_first_and_every_flag_once(name):
    command = group.get_command(None, name)
    text = command.get_help(click.Context(command))
    listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text.partition("\nOptions:\n")[2])
    flags = [flag.opts[0] for flag in command.params if isinstance(flag, click.Option) and not flag.hidden]
    assert sorted(listed) == sorted([*flags, "--help"])
    first = text.partition("\nOptions:\n")[2].partition("\n\n")[0]
    assert len(re.findall(r"(?m)^  -", first)) <= 12, "Give the new flag a topic, in cli/topics.py."
    assert name != "eval" or ("--against" in first and "--model " in first and "--decider-dir" not in first)


def test_the_shell_completes_commands_and_flags(askgate):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return askgate(env={"_ASKGATE_COMPLETE": "bash_complete", **words}).stdout.split()

    assert complete("askgate sk") == ["plain,skill"]
    assert complete("askgate skill --decider-d") == ["plain,--decider-dir"]


@pytest.mark.agent
def test_a_models_text_cannot_steer_the_terminal(askgate):
    question = FORMAT | {"question": "Which \x1b[2Jformat\x9b?"}
    done, _ = finished_run(askgate, [{"say": "\x1b]0;title\x07", "ask": question}, DONE], "--on-unanswered", "first")
    assert not set("\x1b\x07\x9b") & set(done.stderr + done.stdout)


@pytest.mark.agent
def test_prune_removes_old_runs_and_nothing_else(askgate, tmp_path):
    old, recent = (Path(finished_run(askgate, [DONE])[0].result["outDir"]) for _ in range(2))
    stranger = tmp_path / "runs/notes/status.json"
    stranger.parent.mkdir()
    stranger.write_text("{}")
    with live_run(askgate, [{"ask": FORMAT}, DONE]) as run:
        live = tmp_path / "runs" / run.gate(1)["runId"]
        for status in (old / "status.json", live / "status.json", stranger):
            os.utime(status, (0, time.time() - 40 * 86400))
        assert askgate("--run-dir", "runs", "prune", "--dry-run", *JSON).json["results"] == [str(old)]
        assert old.exists()
        askgate("--run-dir", "runs", "prune")
        assert [path.exists() for path in (old, recent, live, stranger)] == [False, True, True, True]
        askgate("--run-dir", "runs", "prune", "--older-than", 0, "--keep", 2)
        assert recent.exists()
        askgate("--run-dir", "runs", "prune", "--older-than", 0)
        assert [path.exists() for path in (recent, live, stranger)] == [False, True, True]
