import json
import os
import stat
import time

import pytest

from askgate.harness.deciders.directory.driver import GateFeed
from askgate.support import posix
from tests.kit import wait_until
from tests.kit.runs import DONE, FORMAT, PARTS, live_run, write_skill

ONE_GATE = [{"ask": FORMAT}, DONE]
IMPATIENT = {"ASKGATE_DECIDER_DIR_START_MS": "1"}


def write_reply(run, text):
    (run.directory / "draft").write_text(text)
    (run.directory / "draft").rename(run.directory / "resp-1.json")


@pytest.mark.agent
def test_the_two_terminal_recipe(askgate):
    follower = askgate.start("gates", "D", "--follow", "--output-format", "json")
    with live_run(askgate, [{"say": "I read the notes.", "ask": FORMAT}, {"ask": PARTS}, DONE]) as run:
        first = json.loads(follower.stdout.readline())
        assert (first["seq"], first["type"], first["context"]) == (1, "decision_request", "I read the notes.")
        assert stat.S_IMODE((run.directory / "req-1.json").stat().st_mode) == 0o600
        assert run.answer(1, "--choose", "PDF").stderr == '✓ answered gate 1: {"Which format?":"PDF"}\n'
        second = json.loads(follower.stdout.readline())
        assert json.loads(second["reply_with"]) == {
            "id": second["id"],
            "answers": {"Which parts?": ["<label or 1-based index>"]},
        }
        assert run.answer(2, "--choose", "Costs", "--choose", "1", "--next").stdout == '{"done":true}\n'
        done = run.finish()
    assert askgate.finish(follower).stdout == '{"done":true}\n'
    assert '"Which format?"="PDF"' in run.model.received
    assert '"Which parts?"="Costs, Summary"' in run.model.received
    assert done.result["nonDeterministic"]
    assert "--answer 'Which format?=PDF' --answer 'Which parts?=Costs'" in done.stderr
    assert {"req-1.json.done", "req-2.json.done", "done.json"} <= {path.name for path in run.directory.iterdir()}


@pytest.mark.agent
def test_a_part_of_a_word_answers_with_a_warning(askgate):
    with live_run(askgate, ONE_GATE) as run:
        run.gate(1)
        assert "'Mark' is only the beginning of a word in 'Markdown'" in run.answer(1, "--choose", "Mark").stderr
        run.finish()
    assert '"Which format?"="Markdown"' in run.model.received


@pytest.mark.agent
def test_a_bad_answer_writes_nothing_and_of_racing_answers_one_wins(askgate):
    with live_run(askgate, ONE_GATE) as run:
        run.gate(1)
        assert "nearest is 'PDF'" in run.answer(1, "--choose", "PDX", code=2).stderr
        too_many = run.answer(1, "--choose", "PDF", "--choose", "HTML", code=2).stderr
        assert ("one choice" in too_many, "Use --choose LABEL" in too_many) == (True, True)
        assert "no gate 2" in run.answer(2, "--choose", "PDF", code=2).stderr
        assert run.answer(1, "--allow", "--output-format", "json", code=2).json["error"]["category"] == "usage"
        assert not (run.directory / "resp-1.json").exists()
        racers = {
            f"words {n}": askgate.start("answer", "D", "--gate", 1, "--text", f"Format=words {n}") for n in range(6)
        }
        (winner,) = [words for words, racer in racers.items() if askgate.finish(racer, None).returncode == 0]
        run.finish()
    assert f'="{winner}"' in run.model.received


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ('{"id": "ID", "answers": {"Which format?": "PDF"},}', "not valid JSON"),
        ('{"answers": {"Which format?": "PDF"}}', "has no `id`"),
        ('{"id": "ID", "answer": {"Which format?": "PDF"}}', "the nearest is 'answers'"),
        ('{"id": "ID", "answers": {"Which format?": "PD', "not valid JSON"),
        ('{"id": "' + "x" * (1 << 20), "limit of 1 MiB"),
    ],
    ids=["comma", "no id", "misspelt", "torn", "huge"],
)
@pytest.mark.agent
def test_an_invalid_reply_is_rejected_and_the_gate_stays_open(askgate, reply, reason):
    follower = askgate.start("gates", "D", "--follow")
    with live_run(askgate, ONE_GATE) as run:
        write_reply(run, reply.replace("ID", json.loads(follower.stdout.readline())["id"]))
        again = json.loads(follower.stdout.readline())
        assert again["seq"] == 1
        assert reason in again["rejected"]
        run.answer(1, "--choose", "HTML")
        assert reason in run.finish().stderr
    assert '="HTML"' in run.model.received


@pytest.mark.agent
def test_the_third_invalid_reply_fails_the_run(askgate):
    with live_run(askgate, ONE_GATE) as run:
        run.gate(1)
        for _ in range(3):
            write_reply(run, "[]")
            wait_until(lambda: not (run.directory / "resp-1.json").exists())
        assert "3 invalid replies" in run.finish(2).json["error"]["message"]
    assert run.model.calls == 1


@pytest.mark.agent
def test_a_reply_written_in_place_is_read_once_it_is_whole(askgate):
    with live_run(askgate, ONE_GATE) as run:
        reply = json.dumps({"id": run.gate(1)["id"], "answers": {"Which format?": 3}})
        with (run.directory / "resp-1.json").open("w") as file:
            print(reply[:-4], end="", file=file, flush=True)
            listing = askgate.start("gates", "D")
            wait_until(lambda: print(end=" ", file=file, flush=True) or listing.poll() is not None)  # Still writing.
            assert askgate.finish(listing).json["seq"] == 1
            print(reply[-4:], file=file)
        assert "rejected" not in run.finish().stderr
    assert '="HTML"' in run.model.received


@pytest.mark.agent
def test_a_directory_serves_one_run(askgate, tmp_path):
    second_run = ["skill", write_skill(tmp_path), "Go", "--decider-dir", "D"]
    with live_run(askgate, ONE_GATE) as run:
        run.gate(1)
        assert "another live run" in askgate(*second_run, code=2).stderr
        run.answer(1, "--choose", "PDF")
        run.finish()
    assert "fresh, empty directory" in askgate(*second_run, code=2).stderr


@pytest.mark.slow
def test_a_follower_says_when_no_run_comes(askgate):
    assert "no run has started in D" in askgate.start("gates", "D", "--next").stderr.readline()


@pytest.mark.parametrize("waiting", ["--next", "--follow"])
def test_a_follower_gives_up_on_a_refused_run_and_the_directory_stays_fresh(askgate, tmp_path, waiting):
    askgate("skill", "no-such-skill", "Go", "--decider-dir", "D", code=2)
    last = askgate("gates", "D", waiting, env=IMPATIENT, code=1).json
    assert (last["done"], "no run started in D within 0.001 s" in last["error"]) == (True, True)
    assert not (tmp_path / "D").exists()


@pytest.mark.parametrize("sign", [".askgate-run", "req-1.json.done"], ids=["ours", "another program's"])
def test_a_follower_never_gives_up_on_a_run_that_has_started(tmp_path, monkeypatch, sign):
    for name, value in IMPATIENT.items():
        monkeypatch.setenv(name, value)
    lock, waits = posix.hold(str(tmp_path / sign), b""), []

    def wait(_watch, _seconds):
        time.sleep(0.002)
        waits.append(True)
        if len(waits) == 3:
            (tmp_path / "done.json").touch()

    monkeypatch.setattr(posix.FolderWatch, "wait", wait)
    assert list(GateFeed(str(tmp_path)).follow()) == [{"done": True}]
    os.close(lock)


@pytest.mark.parametrize(
    "command",
    [("decide", "--decider-dir", ""), ("gates", "", "--next"), ("answer", "", "--gate", 1, "--allow")],
    ids=lambda command: command[0],
)
def test_an_unset_shell_variable_does_not_name_the_current_folder(askgate, tmp_path, command):
    env = IMPATIENT | {"ASKGATE_DECIDER_DIR_TIMEOUT_MS": "1"}
    assert "is empty" in askgate(*command, env=env, code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.agent
def test_a_removed_directory_ends_the_run_and_its_follower(askgate):
    follower = askgate.start("gates", "D", "--follow")
    with live_run(askgate, ONE_GATE) as run:
        follower.stdout.readline()
        run.directory.rename(run.directory.with_name("gone"))  # In one step, so that nobody sees it half removed.
        assert "removed" in run.finish(2).json["error"]["message"]
    assert "removed" in askgate.finish(follower, 1).stdout
