from itertools import permutations

import pytest

from askgate.errors import UsageError
from askgate.sensor.ledger.markers import answer_marker, open_marker
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.status import unresolved_in
from askgate.sensor.ledger.witness import Witness, digest, record_harness_answers
from tests.kit.ledgers import change_path, entries, session_path, states, write_ledger

TOOL = "AskUserQuestion"


class Conversation:
    def __init__(self, root):
        self.root = root
        self.project = Project(root)
        self.change = self.project.change("checkout")

    def open(self, question):
        open_marker(self.project, self.change, None, question, "test")

    def witness(self, call="c1", session="s1"):
        return Witness(self.project, session, call, TOOL)

    def claim(self, marker_id, answer):
        return answer_marker(self.project, self.change, marker_id, TOOL, digest(answer))["evidence"]


@pytest.fixture
def talk(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    return Conversation(tmp_path)


def test_the_digest_is_the_start_of_the_sha_256():
    assert digest("abc") == "ba7816bf8f01"


def test_an_answer_backs_one_marker_with_the_same_text_at_once(talk):
    talk.open("Which  database?")
    talk.open("Which  database?")
    talk.witness().answered("Which database?", "Postgres")
    assert sorted(states(change_path(talk.root)).values()) == ["open", "witnessed"]
    assert sorted(talk.claim(marker, "Postgres") for marker in ("q1", "q2")) == ["claimed", "witnessed"]
    assert b"Postgres" not in change_path(talk.root).read_bytes() + session_path(talk.root).read_bytes()


def test_a_reworded_question_is_witnessed_and_shows_what_the_user_saw(talk):
    talk.open("Which database?")
    talk.open("Which cache?")
    talk.witness().answered("Which database should we use?", "Postgres")
    assert talk.claim("q2", "Postgres") == "claimed"
    assert talk.claim("q1", "Postgres") == "witnessed"
    assert entries(change_path(talk.root))["q1"]["asked_as"] == "Which database should we use?"


@pytest.mark.parametrize("asked", ["Run the tests?", "Keep all orders?", "Delete all users?", "Delete no orders?"])
def test_the_same_answer_to_another_question_confirms_nothing(talk, asked):
    talk.open("Delete all orders?")
    talk.witness().answered(asked, "Yes")
    assert talk.claim("q1", "Yes") == "claimed"


@pytest.mark.parametrize(
    ("reported", "recorded"),
    [
        ("Redis (Recommended)", "Redis"),
        ("Redis (Recommended)", "Redis (Recommended)"),
        ("Redis (Recommended), Valkey", "Redis, Valkey"),
        ("None of the above, user_note: a file", "a file"),
        ("None of the above, user_note: a file", "user_note: a file"),
        ("None of the above, user_note: a file", "None of the above, user_note: a file"),
        ("Redis, user_note: version 7", "Redis"),
    ],
)
def test_an_answer_may_be_recorded_without_what_the_host_added(talk, reported, recorded):
    talk.open("Which cache?")
    talk.witness().answered("Which cache?", reported)
    assert talk.claim("q1", recorded) == "witnessed"
    with pytest.raises(UsageError, match="already has another answer"):
        talk.claim("q1", "None of the above")


@pytest.mark.parametrize("again", ["Which database?", "Which database do you want?"])
def test_a_dismissed_question_that_is_asked_again_and_answered_is_not_open(talk, again):
    talk.witness("c1").asked("Which database?")
    talk.witness("c1").asked("Which cache?")
    talk.witness("c2").answered(again, "Postgres")
    assert unresolved_in(talk.root, strict=True) == ["[session:s1] asked-2: Which cache?"]


def test_a_claim_that_came_before_a_slow_hook_is_confirmed_for_its_own_question_only(talk):
    claim = {"status": "answered", "answer_digest": digest("Yes")}
    talk.witness().asked("Go on?")
    write_ledger(
        change_path(talk.root),
        claim | {"answered_at": "2000-01-01T00:00:00Z"},
        claim | {"question": "Go on?", "answered_at": "2999-01-01T00:00:00Z"},
    )
    talk.witness().answered("Go on?", "Yes")
    assert states(change_path(talk.root)) == {"q1": "answered", "q2": "witnessed"}


def test_an_answer_does_not_back_a_marker_opened_after_it(talk):
    talk.witness().answered("Go on?", "Yes")
    write_ledger(change_path(talk.root), {"question": "Drop the table?", "opened_at": "2999-01-01T00:00:00Z"})
    assert talk.claim("q1", "Yes") == "claimed"


def test_an_answer_in_another_session_backs_no_claim(talk):
    talk.open("Drop the table?")
    talk.witness(session="s2").answered("Go on?", "Yes")
    assert talk.claim("q1", "Yes") == "claimed"


def test_asking_after_all_replaces_a_claim_and_keeps_a_trace_of_it(talk):
    talk.open("Which database?")
    talk.claim("q1", "Postgres")
    talk.witness().answered("Which database?", "SQLite")
    marker = entries(change_path(talk.root))["q1"]
    assert (marker["evidence"], marker["answer_digest"]) == ("witnessed", digest("SQLite"))
    assert marker["claimed_digest"] == digest("Postgres")


def test_the_agent_cannot_replace_a_witnessed_answer(talk):
    talk.open("Which database?")
    talk.witness().answered("Which database?", "SQLite")
    with pytest.raises(UsageError, match="already has another answer"):
        talk.claim("q1", "Postgres")


@pytest.mark.parametrize("calls", [("c1", "c2"), ("", "")], ids=["with call ids", "without"])
def test_two_calls_make_two_entries_though_every_hook_fires_twice(talk, calls):
    for call in calls:
        for _ in range(2):
            talk.witness(call).asked("Which one?")
        for _ in range(2):
            talk.witness(call).answered("Which one?", "This")
    assert states(session_path(talk.root)) == {"asked-1": "witnessed", "asked-2": "witnessed"}


@pytest.mark.parametrize("harness_call", ["c1", "another id"])
@pytest.mark.parametrize(
    "order",
    [
        *permutations(["before", "after", "harness"]),
        *permutations(["before", "harness"]),
        *permutations(["after", "harness"]),
        ("harness", "harness"),
    ],
    ids="-".join,
)
def test_the_harness_and_the_hooks_record_one_answer_in_any_order(talk, order, harness_call):
    talk.open("Which database?")
    talk.open("Which database?")
    reports = {
        "before": lambda: talk.witness().asked("Which database?"),
        "after": lambda: talk.witness().answered("Which database?", "Postgres"),
        "harness": lambda: record_harness_answers(
            talk.root, "s1", harness_call, {"Which database?": "Postgres"}, "llm"
        ),
    }
    for report in order:
        reports[report]()
    (seen,) = entries(session_path(talk.root)).values()
    (backed,) = (entry for entry in entries(change_path(talk.root)).values() if entry["status"] == "answered")
    for entry in (seen, backed):
        assert (entry["evidence"], entry["source"]) == ("witnessed", "llm")


def test_the_harness_alone_keeps_calls_apart_and_skips_empty_answers(talk):
    for call in ("c1", "c2"):
        record_harness_answers(talk.root, "s1", call, {"Which one?": "This", "And?": " "}, "scripted")
    assert states(session_path(talk.root)) == {"asked-1": "witnessed", "asked-2": "witnessed"}


def test_a_broken_change_ledger_does_not_cost_the_answer(talk):
    write_ledger(change_path(talk.root), {"status": "nonsense"})
    talk.witness().answered("Which database?", "Postgres")
    assert states(session_path(talk.root)) == {"asked-1": "witnessed"}


def test_the_assertion_sees_every_change_and_every_session(tmp_path):
    assert unresolved_in(tmp_path, strict=True) == []
    write_ledger(change_path(tmp_path), "Which?", {"status": "answered"})
    write_ledger(session_path(tmp_path, "a"), "Why?")
    write_ledger(session_path(tmp_path, "b"), {"status": "nonsense"})
    lines = unresolved_in(tmp_path, strict=False)
    assert lines[:2] == ["[change:checkout] q1: Which?", "[session:a] q1: Why?"]
    assert lines[2].startswith("[session:b] unreadable: ")
    assert set(unresolved_in(tmp_path, strict=True)) - set(lines) == {
        "[change:checkout] q2: Question 2? (claimed, not witnessed)"
    }
