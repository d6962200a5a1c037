"""Each bug that the fault suite, a fuzzer or a review found, cut down to its cause."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from textwrap import dedent

import pytest
from msgspec.structs import replace

from askgate import prose
from askgate.errors import RunError, UnansweredError
from askgate.gates.types import Question, QuestionGate
from askgate.harness import events
from askgate.harness.agents.acp.questions import asked_in_form
from askgate.harness.agents.claude.stream import ClaudeStream, ProtocolError
from askgate.harness.cassettes.format import Cassette, write_cassette
from askgate.harness.deciders.directory.decider import DirectoryDecider
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.helper import HelperDecider
from askgate.harness.deciders.protocol import Ask
from askgate.harness.runs.folder import RunFolder, list_runs
from askgate.harness.runs.journal import Journal
from askgate.harness.runs.live import run_live
from askgate.harness.runs.passed_values import PassedValues
from askgate.harness.runs.supervisor import Supervisor
from askgate.harness.spec import RunSpec
from askgate.support.posix import read_regular, wait_ready
from tests.faults import handicap
from tests.kit import BIN
from tests.kit.ledgers import claude_call, session_path, states
from tests.kit.runs import DONE, FORMAT, finished_run
from tests.kit.stand_in import write_stand_in


def ask(run_id, pause=wait_ready):
    return Ask(QuestionGate("prose-1", (Question("Which name?"),), prose=True), run_id, "", pause)


@pytest.mark.parametrize("at_a_gate", [False, True])
def test_a_run_leaves_alone_a_directory_that_the_next_run_has_made_anew(tmp_path, monkeypatch, at_a_gate):
    monkeypatch.setenv("ASKGATE_DECIDER_DIR_TIMEOUT_MS", "2000")
    directory, successors = tmp_path / "D", []
    theirs = {"req-1.json": "their request", "resp-1.json": "their reply"}

    def start_the_next_run(*_):
        shutil.rmtree(directory)
        successors.append(DirectoryDecider(directory))
        for name, text in theirs.items():
            (directory / name).write_text(text)

    with closing(DirectoryDecider(directory)) as first, pytest.raises(UnansweredError, match="was removed"):
        if not at_a_gate:
            start_the_next_run()
        first.decide(ask("first", pause=start_the_next_run))
    assert {path.name: path.read_text() for path in directory.glob("[!.]*")} == theirs
    successors[0].close()


def test_a_helpers_late_reply_is_not_taken_in_the_next_run_of_a_batch(tmp_path):
    helper = tmp_path / "helper.py"
    helper.write_text(
        "import json, sys\n"
        "for request in [json.loads(sys.stdin.readline()) for _ in range(2)]:\n"
        "    print(json.dumps({'id': request['id'], 'answers': {'Which name?': request['runId']}}), flush=True)\n"
    )
    with closing(HelperDecider(f"{sys.executable} {helper}")) as decider:
        decider.timeout_s = 0.05
        with pytest.raises(UnansweredError, match="no reply"):
            decider.decide(ask("first"))
        decider.timeout_s = 60
        assert decider.decide(ask("second")).answer.joined() == {"Which name?": "second"}


def test_an_event_that_a_full_disk_cuts_short_does_not_spoil_the_log(tmp_path):
    folder = RunFolder.create(tmp_path, "run")
    journal, limits = (
        Journal(folder, "run", PassedValues(folder, RunSpec(name="run", prompt="Go."))),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    journal.record(events.UserSaid("Go."))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            journal.record(events.AgentSaid("long " * 10_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    journal.record(events.RunEnded())
    journal.close("error", None)
    assert [replace(event, time=None) for event in folder.events()] == [events.UserSaid("Go."), events.RunEnded()]


def test_a_run_that_is_interrupted_while_it_is_judged_keeps_a_result(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKGATE_CLAUDE_BIN", write_stand_in(tmp_path, "finish()")["ASKGATE_CLAUDE_BIN"])

    def interrupt(run):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_live(RunSpec(name="run", prompt="Go."), Supervisor(Fail(), examine=interrupt), tmp_path / "runs")
    (folder,) = list_runs(tmp_path / "runs")
    assert json.loads(folder.result.read_text())["error"]["category"] == "interrupted"
    assert json.loads(folder.status.read_text())["state"] == "interrupted"


@pytest.mark.parametrize("odd", [{"cwd": "\ud83d"}, {"tool_response": "[" * 3000}], ids=["half an emoji", "deep JSON"])
def test_one_unusable_field_of_a_payload_does_not_lose_its_question(askgate, tmp_path, odd):
    (tmp_path / ".forge").mkdir()
    payload = json.loads(claude_call(tmp_path, {"Why?": ""})) | odd
    askgate("clarify-witness", "--hook", "claude", "--when", "after", input=json.dumps(payload))
    assert states(session_path(tmp_path)) == {"asked-1": "open"}


def test_two_questions_with_one_text_never_share_an_answer():
    questions = [{"question": "Which?", "options": [{"label": label}]} for label in "AB"]
    request = {"subtype": "can_use_tool", "tool_name": "AskUserQuestion", "input": {"questions": questions}}
    with pytest.raises(ProtocolError, match="same text"):
        ClaudeStream(prose).read(json.dumps({"type": "control_request", "request_id": "r", "request": request}))
    fields = {key: {"title": "Which?", "_meta": {"codex": {"isOther": True}}} for key in "ab"}
    assert asked_in_form(None, {"requestedSchema": {"properties": fields}}) is None  # It stays a form of two fields.


@pytest.mark.agent
def test_claude_code_has_the_model_reword_two_questions_with_one_text(askgate):
    done, model = finished_run(askgate, [{"ask": [FORMAT, FORMAT]}, {"ask": FORMAT}, DONE], "--answer", "format=PDF")
    assert "InputValidationError" in model.received
    assert len(done.result["decisions"]) == 1


@pytest.mark.parametrize(("redirection", "code"), [(">full", 2), ("2>full", 0), (">&-", 0), ("2>&-", 0)])
def test_a_full_or_closed_output_gives_no_traceback_and_a_true_exit_code(tmp_path, redirection, code):
    decide = [*handicap.file_size(0), BIN / "askgate", "decide", "--answer", "format=1", "--output-format", "json"]
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *map(str, decide)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr


def test_a_cassette_that_cannot_be_written_is_named_and_fails_only_its_own_run(tmp_path):
    with pytest.raises(RunError, match=f"cannot write {tmp_path}"):  # A batch goes on after an expected error.
        write_cassette(Cassette(scenario={}, events=[]), tmp_path)


def test_a_request_that_is_renamed_while_a_watcher_opens_it_is_still_read(tmp_path, monkeypatch):
    request, really_open = tmp_path / "req-1.json", os.open
    request.write_text("{}")

    def open_just_in_time(*arguments):
        descriptor = really_open(*arguments)
        request.rename(tmp_path / "req-1.json.done")
        return descriptor

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", open_just_in_time)
        assert read_regular(str(request), -1) == b"{}"


def test_the_process_does_not_end_while_a_model_call_loads_certificates():
    program = """
        import threading, time, httpx
        from askgate.llm.http_client import client_for

        def load_slowly(load=httpx.create_ssl_context):
            started.set()
            time.sleep(0.2)
            print("loaded", flush=True)
            return load()

        started, httpx.create_ssl_context = threading.Event(), load_slowly
        threading.Thread(target=client_for, args=(httpx.URL("http://127.0.0.1"), None), daemon=True).start()
        started.wait()
    """
    done = subprocess.run([sys.executable, "-c", dedent(program)], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "loaded\n")


def test_a_signal_just_after_a_command_gives_no_traceback():
    program = "import signal; from askgate.cli import main; main(); signal.raise_signal(signal.SIGINT)"
    done = subprocess.run([sys.executable, "-c", program, "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stderr, "askgate" in done.stdout) == (-signal.SIGINT, "", True)
