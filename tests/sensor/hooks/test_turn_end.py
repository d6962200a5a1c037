import subprocess

import pytest

from tests.kit import transcripts
from tests.kit.hooks import Chat
from tests.kit.ledgers import change_path, make_project, write_ledger
from tests.kit.repositories import git

OPEN = ("clarify", "open", "--question", "Which tone?")
NAMED = "askgate: still open: q1: Which tone?"


@pytest.fixture
def root(tmp_path):
    return make_project(tmp_path / "shop")


@pytest.fixture
def both(root):
    """Two conversations that are going on side by side."""
    chats = Chat(root, "a"), Chat(root, "b")
    for chat in chats:
        chat.starts()
    return chats


def test_a_marker_is_named_in_its_own_conversation_and_in_those_that_start_later(askgate, root, both):
    a, b = both
    askgate(*OPEN, "--change", "checkout", env=a.shell, cwd=root)
    (later := Chat(root, "c")).starts()
    assert [b.ends(), a.ends(), later.ends()] == ["", NAMED, NAMED]
    assert [b.ends(), a.ends(), later.ends()] == ["", "", ""]


@pytest.mark.parametrize("host_names_the_session", [True, False])
def test_whoever_claimed_an_answer_is_warned_though_another_turn_ends_first(
    askgate, root, both, host_names_the_session
):
    a, b = both
    write_ledger(change_path(root), "Which tone?")
    claim = ("clarify", "answer", "--id", "q1", "--tool", "ask_user", "--answer", "Dry")
    askgate(*claim, env=a.shell if host_names_the_session else {}, cwd=root)
    assert bool(b.ends()) != host_names_the_session
    assert "q1: Which tone? (claimed" in a.ends()
    (later := Chat(root, "c")).starts()
    assert [a.ends(), later.ends()] == ["", ""]


def test_clear_carries_over_its_own_conversations_markers_only(askgate, root, both):
    a, b = both
    askgate(*OPEN, env=a.shell, cwd=root)
    askgate("clarify", "open", "--question", "Which font?", env=b.shell, cwd=root)
    a.asks("Which colour?")
    b.prompt("Hello.")
    a.prompt("Hello.")
    (cleared := Chat(root, "c")).starts("clear")
    assert cleared.ends() == NAMED
    assert askgate("clarify", "list", env=cleared.shell, cwd=root).stdout.count("Which tone?") == 1
    cleared.asks("Which tone?", "Dry")
    assert "Which tone?" not in askgate("clarify", "list", cwd=root).stdout


@pytest.mark.parametrize("scope", [("--change", "checkout"), ("--session", "current")])
def test_a_marker_in_a_worktree_that_the_agent_has_left_is_named_and_found(askgate, root, both, scope):
    a, b = both
    git(root, "commit", "--allow-empty", "-m", "Start")
    git(root, "worktree", "add", "../tree")
    marker = askgate(*OPEN, *scope, env=a.shell, cwd=root.parent / "tree").stdout.strip()
    assert [b.ends(), a.ends(), a.ends()] == ["", f"askgate: still open: {marker}: Which tone?", ""]
    for env in (a.shell, {}):
        assert "Which tone?" in askgate("clarify", "list", env=env, cwd=root).stdout
    if scope[0] == "--change":
        askgate("clarify", "waive", "--id", marker, cwd=root)
    else:
        a.asks("Which tone?", "Dry")
    assert askgate("clarify", "list", cwd=root).stdout == "Nothing is unresolved.\n"


def test_findings_beyond_three_are_listed_by_the_command_that_is_named(askgate, root):
    said = [transcripts.says(f"I assumed the {thing} are in euros.") for thing in ("fees", "prices", "taxes", "tips")]
    path = str(transcripts.append(root / "log.jsonl", transcripts.user("Go."), *said))
    *named, rest = Chat(root).ends("", transcript_path=path).splitlines()
    assert len(named) == 3
    listed = subprocess.run(rest.split("`")[1], shell=True, cwd=root, capture_output=True, text=True, check=True)
    assert "the tips are in euros" in listed.stdout
    assert Chat(root).ends("", transcript_path=path) == ""


def test_going_on_after_a_timeout_is_one_line_though_the_ledger_has_it_too(root):
    Chat(root).asks("Which format?")
    lines = [transcripts.user("Go."), *transcripts.timed_out("Which format?"), transcripts.edits()]
    warning = Chat(root).ends(transcript_path=str(transcripts.append(root / "log.jsonl", *lines)))
    assert warning == "askgate: went on after no answer came: asked-1: Which format? It then edited: orders.py"


@pytest.mark.parametrize("damage", ["", "[]", '{"named": 3, "related": ["../x", 4], "handled": [1], "bookmark": 7}'])
def test_damaged_state_repeats_a_warning_at_worst(root, damage):
    write_ledger(change_path(root), "Which tone?")
    assert Chat(root).ends() == NAMED
    (root / ".forge/clarify/conversations/s1.json").write_text(damage)
    assert Chat(root).ends(transcript_path=str(root)) == NAMED


def test_a_host_without_sessions_is_warned_every_time(root):
    write_ledger(change_path(root), "Which tone?")
    assert [Chat(root, "", "generic").ends() for _ in range(2)] == [NAMED, NAMED]
