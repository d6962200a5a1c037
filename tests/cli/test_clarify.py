import getpass
import os
import subprocess
from pathlib import Path

import pytest

from askgate.sensor.ledger.witness import digest
from tests.kit.ledgers import change_path, entries, files_in, make_project, session_path, states, write_ledger

OPEN = ("clarify", "open", "--question", "Which auth model?")
ANSWER = ("clarify", "answer", "--id", "q1", "--tool", "AskUserQuestion")
IN_A_SESSION = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.fixture
def ledger(tmp_path):
    return write_ledger(change_path(make_project(tmp_path)), "Which auth model?")


def test_open_makes_the_ledger_at_the_git_root_and_git_sees_only_changes(askgate, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "src/.git/info").mkdir(parents=True)  # As a sandbox leaves it: no repository.
    assert askgate(*OPEN, "--change", "checkout", "--cwd", "src").stdout == "q1\n"
    assert askgate(*OPEN, "--session", "s1", "--format", "json").json["scope"] == "session"
    status = subprocess.run(["git", "status", "--porcelain", "-uall"], cwd=tmp_path, capture_output=True, text=True)
    assert status.stdout == "?? .forge/changes/checkout/clarify.yaml\n"


def test_a_forge_folder_above_the_git_root_or_at_home_is_not_the_project(askgate, tmp_path):
    (tmp_path / ".forge").mkdir()
    subprocess.run(["git", "init", "--quiet", tmp_path / "inner"], check=True)
    askgate(*OPEN, "--change", "checkout", "--cwd", "inner")
    assert change_path(tmp_path / "inner").exists()

    (Path.home() / ".forge").mkdir()
    (Path.home() / "notes").mkdir()
    assert "home folder" in askgate(*OPEN, "--change", "checkout", cwd=Path.home(), code=2).stderr
    askgate(*OPEN, "--change", "checkout", cwd=Path.home() / "notes")
    assert change_path(Path.home() / "notes").exists()


def test_the_scope_is_the_one_active_change_or_else_the_hosts_session(askgate, ledger, tmp_path):
    (tmp_path / ".forge/changes/archive/old").mkdir(parents=True)
    assert askgate(*OPEN, env=IN_A_SESSION).stdout == "q2\n"
    (tmp_path / ".forge/changes/search").mkdir()
    assert "--change checkout, --change search, --session ID" in askgate(*OPEN, code=2).stderr
    askgate(*OPEN, env=IN_A_SESSION)
    askgate(*OPEN, "--session", "current", env=IN_A_SESSION)
    assert list(entries(session_path(tmp_path))) == ["q1", "q2"]


@pytest.mark.parametrize("flag", ["--change", "--session"])
@pytest.mark.parametrize("name", ["../out", "a/b", "a\\b", "..", ""])
def test_a_name_that_looks_like_a_path_is_refused(askgate, tmp_path, flag, name):
    assert "cannot name" in askgate(*OPEN, flag, name, code=2).stderr
    assert files_in(tmp_path) == {}


def test_opening_again_changes_nothing_and_other_text_is_refused(askgate, ledger):
    before = ledger.read_bytes()
    assert askgate(*OPEN, "--id", "q1").stdout == "q1\n"
    assert "another question" in askgate("clarify", "open", "--id", "q1", "--question", "Else?", code=2).stderr
    assert ledger.read_bytes() == before


def test_an_answer_that_no_host_saw_is_claimed_and_only_its_digest_is_kept(askgate, ledger):
    assert "answered (claimed)" in askgate(*ANSWER, "--answer", "Passkeys").stdout
    assert entries(ledger)["q1"]["answer_digest"] == digest("Passkeys")
    assert "Passkeys" not in ledger.read_text()
    assert askgate("clarify", "list").stdout == "Nothing is unresolved.\n"


@pytest.mark.parametrize("tool", ["askgate_ask_questions", "mcp_askgate_ask_questions"])
def test_the_question_tool_that_a_run_supplies_is_a_question_tool(askgate, ledger, tool):
    askgate("clarify", "answer", "--id", "q1", "--answer", "Passkeys", "--tool", tool)
    assert entries(ledger)["q1"]["tool"] == tool


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ((), "one of --answer and --answer-digest"),
        (("--answer", " "), "an empty answer is no answer"),
        (("--answer-digest", digest("")), "an empty answer is no answer"),
        (("--answer-digest", digest("").upper()), "an empty answer is no answer"),
        (("--answer-digest", "xyz"), "not 12 hex digits"),
        (("--answer", "Passkeys", "--tool", "chat"), "no host's question tool"),
        (("--answer", "Passkeys", "--id", "q11"), "the nearest is 'q1'"),
    ],
)
def test_a_bad_answer_leaves_the_marker_open(askgate, ledger, flags, complaint):
    given = dict(zip(ANSWER[2::2] + flags[::2], ANSWER[3::2] + flags[1::2], strict=True))
    assert complaint in askgate("clarify", "answer", *map("=".join, given.items()), code=2).stderr
    assert states(ledger) == {"q1": "open"}


def test_a_waiver_is_signed_by_gits_user_or_else_the_login(askgate, ledger, tmp_path):
    write_ledger(ledger, "One?", "Two?")
    askgate("clarify", "waive", "--id", "q1", "--reason", "out of scope")
    subprocess.run(["git", "config", "user.email", "dev@example.com"], cwd=tmp_path, check=True)
    askgate("clarify", "waive", "--id", "q2")
    assert [entry["waived_by"] for entry in entries(ledger).values()] == [getpass.getuser(), "dev@example.com"]
    assert entries(ledger)["q1"]["reason"] == "out of scope"


@pytest.mark.parametrize("variable", ["CLAUDECODE", "AI_AGENT", "CURSOR_AGENT"])
def test_an_agent_cannot_waive(askgate, ledger, variable):
    assert "your own terminal" in askgate("clarify", "waive", "--id", "q1", env={variable: "1"}, code=2).stderr
    assert states(ledger) == {"q1": "open"}


def test_a_person_can_waive_in_an_editors_terminal_that_claude_code_has_marked(askgate, ledger):
    keyboard, terminal = os.openpty()
    waive = ("clarify", "waive", "--id", "q1")
    askgate.finish(askgate.start(*waive, env={"CLAUDECODE": "1"} | IN_A_SESSION, stdin=terminal), code=2)
    askgate.finish(askgate.start(*waive, env={"CLAUDECODE": "1"}, stdin=terminal))
    os.close(keyboard)
    os.close(terminal)
    assert states(ledger) == {"q1": "waived"}


def test_a_mistyped_id_says_how_to_list_that_scope(askgate, ledger, tmp_path):
    write_ledger(session_path(tmp_path), "Which tone?")
    complaint = askgate("clarify", "waive", "--session", "s1", "--id", "tone", code=2).stderr
    assert "Which tone?" in askgate(*complaint.split("`")[1].split()[1:]).stdout


def test_list_shows_what_is_unresolved_as_harmless_text(askgate, ledger, tmp_path):
    write_ledger(ledger, "Wipe \x1b[2J the\nscreen?", {"status": "waived"})
    write_ledger(session_path(tmp_path), "Which tone?")
    assert askgate("clarify", "list").stdout == "[change:checkout] 1 unresolved:\n- q1: Wipe \\x1b[2J the screen?\n"
    listed = askgate("clarify", "list", "--format", "json", env=IN_A_SESSION).json["unresolved"]
    assert [(entry["name"], entry["id"]) for entry in listed] == [("checkout", "q1"), ("s1", "q1")]


def test_one_call_opens_several_questions_or_none(askgate, ledger):
    assert askgate(*OPEN, "--question", "Which region?").stdout == "q2\nq3\n"
    assert "is empty" in askgate(*OPEN, "--question", " ", code=2).stderr
    assert "--id names one" in askgate(*OPEN, "--question", "And?", "--id", "x", code=2).stderr
    assert len(entries(ledger)) == 3


@pytest.mark.parametrize(("name", "noticed"), [("chekout", True), ("Checkout", True), ("search", False)])
def test_a_new_change_that_is_spelt_nearly_like_another_gets_a_notice(askgate, ledger, name, noticed):
    done = askgate(*OPEN, "--change", name)
    assert (done.stdout, "Did you mean 'checkout'?" in done.stderr) == ("q1\n", noticed)
