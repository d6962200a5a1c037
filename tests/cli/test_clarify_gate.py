import json
import os
import subprocess

import pytest

from tests.kit.ledgers import (
    change_path,
    claude_call,
    files_in,
    make_project,
    make_repository,
    session_path,
    states,
    write_ledger,
)

WITNESSED = {"status": "answered", "evidence": "witnessed"}
CLAIMED = {"status": "answered", "evidence": "claimed", "question": "Which queue?"}


@pytest.fixture
def root(tmp_path):
    return make_project(tmp_path)


@pytest.fixture
def turn_ends(askgate, root):
    def turn_ends(*flags, session="s1", cwd=root):
        payload = json.dumps({"session_id": session, "cwd": str(cwd)})
        done = askgate("clarify-gate", "--hook", "claude", *flags, input=payload)
        assert done.stderr == ""
        return done.stdout and done.json["systemMessage"]

    return turn_ends


def test_a_folder_without_ledgers_is_clean(askgate, tmp_path):
    make_repository(tmp_path)
    assert askgate("clarify-gate").stdout == "clarify-gate: clean\n"
    assert files_in(tmp_path) == {}


def test_the_warning_lists_each_scope_and_tallies_the_answers(askgate, root):
    write_ledger(change_path(root), "Which auth model?", WITNESSED, CLAIMED)
    write_ledger(session_path(root), "Which tone?", "Which font?")
    assert askgate("clarify-gate", "--session-id", "s1", code=1).stderr.splitlines() == [
        "clarify-gate: questions are unresolved. This is only a warning; nothing is blocked.",
        "[change:checkout] 1 unresolved:",
        "- q1: Which auth model?",
        "Answer it, or in your own terminal: askgate clarify waive --change checkout --id q1",
        "[session:s1] 2 unresolved:",
        "- q1: Which tone?",
        "- q2: Which font?",
        "Answer it, or in your own terminal: askgate clarify waive --session s1 --id ID",
        "[change:checkout] 2 answered (1 witnessed, 1 claimed), 0 waived",
    ]


def test_the_waive_command_that_it_prints_works_for_awkward_names(askgate, root):
    write_ledger(change_path(root, "it's $new"), {"id": "a b;c"})
    command = askgate("clarify-gate", code=1).stderr.partition("terminal: ")[2]
    subprocess.run(command, shell=True, cwd=root, check=True)
    assert "1 waived" in askgate("clarify-gate").stdout


def test_json_lists_every_scope_that_was_read(askgate, root):
    write_ledger(change_path(root), "Which?", WITNESSED, CLAIMED, {"status": "waived"})
    write_ledger(change_path(root, "archive"), "Old?")
    nothing = {"unresolved": [], "answered": 0, "witnessed": 0, "claimed": 0, "waived": 0}
    some = {
        "unresolved": [{"id": "q1", "question": "Which?"}],
        "answered": 2,
        "witnessed": 1,
        "claimed": 1,
        "waived": 1,
    }
    assert askgate("clarify-gate", "--session-id=s1", "--format=json", code=1).json == {
        "clean": False,
        "scopes": [{"scope": "change", "name": "checkout"} | some, {"scope": "session", "name": "s1"} | nothing],
    }


def test_a_named_change_wins_and_a_mistyped_one_is_not_clean(askgate, root):
    write_ledger(change_path(root), "Which?")
    write_ledger(change_path(root, "search"), WITNESSED)
    askgate("clarify-gate", "--change", "search")
    assert "Active changes: checkout, search" in askgate("clarify-gate", "--change", "serch", code=1).stderr


def test_strict_counts_a_claim_as_unresolved(askgate, root):
    write_ledger(change_path(root), CLAIMED)
    assert "1 claimed" in askgate("clarify-gate").stdout
    assert "- q1: Which queue? (claimed" in askgate("clarify-gate", "--strict", code=1).stderr


@pytest.mark.parametrize("session", ["", "../outside", "a/b", "a\\b", "a\0b", "x" * 5000, None, 7])
def test_a_session_id_that_is_no_plain_name_is_dropped(turn_ends, root, session):
    write_ledger(root / ".forge/clarify/outside.yaml", "Reached?")
    write_ledger(session_path(root), "Reached?")
    assert turn_ends(session=session) == ""


def test_an_unreadable_ledger_is_never_clean(askgate, turn_ends, root):
    write_ledger(change_path(root)).write_text("version: 1\nquestions:\n\t- id\n")
    place = f"{change_path(root)}:3"
    assert place in askgate("clarify-gate", code=1).stderr
    assert place in askgate("clarify-gate", "--format", "json", code=1).json["scopes"][0]["error"]
    assert place in turn_ends()
    assert place in turn_ends()


def test_two_conversations_see_only_their_own_session(turn_ends, root):
    write_ledger(session_path(root), "Which tone?")
    assert "Which tone?" in turn_ends(session="s1")
    assert turn_ends(session="s2") == ""


def test_a_claim_and_a_dismissed_question_are_named_once_and_a_marker_once_in_each_conversation(turn_ends, root):
    write_ledger(change_path(root), CLAIMED)
    write_ledger(session_path(root), {"question": "Which tone?", "opened_by": "hook"})
    first = turn_ends()
    assert "Which queue? (claimed" in first
    assert "Which tone?" in first
    assert turn_ends() == ""
    write_ledger(change_path(root), CLAIMED, "Which auth model?")
    for session in ("s1", "s2"):
        assert turn_ends(session=session) == "askgate: still open: q2: Which auth model?"
        assert turn_ends(session=session) == ""


def test_of_a_users_hook_and_a_projects_one_warns_in_either_order(turn_ends, root):
    for number, levels in enumerate([("user", "project"), ("project", "user"), ("user", "project")]):
        write_ledger(change_path(root), f"Which of {number}?")
        assert sum(bool(turn_ends("--from", level)) for level in levels) == 1
    write_ledger(change_path(root), "Which now?")
    state = root / ".forge/clarify/conversations/s1.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"handled": ["end of turn|0|claude user"]}))
    assert turn_ends("--from", "project"), "A hook that is left alone takes over."


def test_an_agent_that_moved_to_a_worktree_is_warned_about_both_places(turn_ends, root):
    write_ledger(change_path(root), "At the start?")
    write_ledger(change_path(make_project(root / "tree")), "In the worktree?")
    warning = turn_ends("--cwd", root, cwd=root / "tree")
    assert "At the start?" in warning
    assert "In the worktree?" in warning


@pytest.mark.parametrize("path", [change_path, session_path])
def test_a_hooks_warning_stays_short_and_says_how_to_see_the_rest(askgate, turn_ends, root, path):
    write_ledger(path(root), *["Which?"] * 500)
    warning = turn_ends()
    assert len(warning.splitlines()) == 4
    command = warning.partition("497 more: `askgate ")[2].partition("`")[0]
    assert "q500: Which?" in askgate(*command.split()).stdout


def test_hooks_write_nothing_in_a_project_without_a_forge_folder(askgate, tmp_path):
    make_repository(tmp_path)
    askgate("clarify-witness", "--hook", "claude", "--when", "after", input=claude_call(tmp_path, {"A?": "B"}))
    assert files_in(tmp_path) == {}


def test_answers_that_the_model_put_into_its_own_call_count_for_nothing(askgate, root):
    payload = json.loads(claude_call(root, {"Which?": ""}))
    payload["tool_input"]["answers"] = {"Which?": "Mine"}
    for when in ("before", "after"):
        askgate("clarify-witness", "--hook", "claude", "--when", when, input=json.dumps(payload))
    assert states(session_path(root)) == {"asked-1": "open"}


def test_a_turn_with_open_questions_imports_nothing_slow(askgate, root):
    askgate("clarify", "open", "--change", "checkout", "--question", 'Which "auth" model, é?')
    done = askgate("clarify-gate", "--hook", "claude", input="{}", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "askgate.sensor.hooks.turn_end" in imported
    assert not imported & {"yaml", "click", "pathlib", "dataclasses", "hashlib", "subprocess"}


def test_a_ledger_in_free_layout_is_parsed_once_and_no_edit_is_missed(askgate, turn_ends, root):
    path = write_ledger(change_path(root), {"status": "waived"})
    assert turn_ends() == ""
    again = askgate("clarify-gate", "--hook", "claude", input="{}", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "yaml" not in again.stderr
    before = path.stat()
    path.write_text(path.read_text().replace("waived", "open  "))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "still open: q1" in turn_ends()
    (root / ".forge/clarify/parsed/change-checkout").write_text("[]")
    assert "still open: q1" in turn_ends(session="s2")


@pytest.mark.parametrize("folder", ["archive/checkout", "archive/2026/checkout"])
def test_strict_names_open_questions_in_the_archive_and_they_can_be_waived(askgate, root, folder):
    write_ledger(change_path(root, folder), "Which region?")
    askgate("clarify-gate")
    complaint = askgate("clarify-gate", "--strict", code=1).stderr
    assert "q1: Which region?" in complaint
    assert "only a warning" not in complaint
    askgate(*complaint.partition("terminal: askgate ")[2].split())
    askgate("clarify-gate", "--strict")


def test_it_has_help(askgate):
    assert "--session-id ID" in askgate("clarify-gate", "--help").stdout
