import json

import pytest

from askgate.prose import changes_the_subject
from askgate.sensor.hooks.context import witness_call
from askgate.sensor.install.installer import choose_decisions
from askgate.sensor.ledger.decisions import DecisionLog
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.witness import digest
from tests.kit.hooks import Chat
from tests.kit.ledgers import change_path, entries, make_project, session_path, states, write_ledger
from tests.kit.transcripts import REJECTED, append, asks, result, says, user

QUESTION = "Which database should I use?"


@pytest.fixture
def chat(tmp_path):
    write_ledger(change_path(make_project(tmp_path)), QUESTION, "Delete all orders?")
    return Chat(tmp_path)


def test_a_reply_resolves_the_marker_for_that_question_only(chat):
    assert chat.ends(f"The schema is drafted. {QUESTION}") == "askgate: still open: q2: Delete all orders?"
    told = chat.prompt("Postgres")
    assert states(change_path(chat.root)) == {"q1": "witnessed", "q2": "open"}
    assert entries(change_path(chat.root))["q1"]["tool"] == "chat"
    assert "Delete all orders?" in told
    assert QUESTION not in told
    assert (chat.ends(), chat.prompt("Thanks.")) == ("", "")


@pytest.mark.parametrize(
    ("questions", "reply", "is_answer", "kept"),
    [
        ([QUESTION], "postgres", True, ["Postgres (Recommended)"]),
        ([QUESTION], "SQLite, and keep the file in data/", True, []),
        ([QUESTION], "Not Postgres", True, []),
        ([QUESTION], "What is Postgres good at?", False, []),
        ([QUESTION], "No, wait", False, []),
        ([QUESTION], "Go on.", False, []),
        ([QUESTION, "Which database should the tests get?"], "SQLite", False, []),
    ],
)
def test_naming_an_option_after_a_dismissal_answers_the_question(chat, questions, reply, is_answer, kept):
    choose_decisions(chat.root, None, None, dry_run=False)
    for question in questions:
        chat.asks(question)
    call = asks(*questions, labels=("Postgres (Recommended)", "SQLite", "No"))
    path = append(chat.root / "s1.jsonl", user("Go."), call, result(call, REJECTED, is_error=True))
    assert (QUESTION not in chat.prompt(reply, transcript_path=str(path))) == is_answer
    assert states(change_path(chat.root))["q1"] == ("witnessed" if is_answer else "open")
    assert [decision.answer for decision in DecisionLog(Project(chat.root)).search()] == kept


def test_a_question_that_the_user_passes_over_is_named_after_the_next_turn(chat):
    chat.ends(QUESTION)
    assert QUESTION in chat.prompt("Fix the typo in the README.")
    assert chat.ends() == f"askgate: still open: q1: {QUESTION}"
    chat.prompt("Postgres")
    assert states(change_path(chat.root))["q1"] == "open", "Only the next message is a reply."


@pytest.mark.parametrize(
    ("text", "more"), [("<task-notification>Postgres</task-notification>", {}), ("Postgres", {"agent_id": "child"})]
)
def test_a_notification_or_a_brief_is_no_reply_and_the_users_still_counts(chat, text, more):
    chat.ends(QUESTION)
    assert chat.prompt(text, **more) == ""
    assert states(change_path(chat.root))["q1"] == "open"
    chat.prompt("Postgres")
    assert states(change_path(chat.root))["q1"] == "witnessed"


def test_a_message_in_another_conversation_is_no_reply(chat):
    chat.ends(QUESTION)
    Chat(chat.root, "s2").prompt("Postgres")
    assert states(change_path(chat.root))["q1"] == "open"


@pytest.mark.parametrize(("reply", "state"), [("Yes", "open"), ("1. Postgres\n2. No", "witnessed")])
def test_two_questions_need_a_reply_of_two_parts(chat, reply, state):
    chat.ends(f"Before I start, I need to know:\n1. {QUESTION}\n2. Delete all orders?")
    chat.prompt(reply)
    assert states(change_path(chat.root)) == {"q1": state, "q2": state}


@pytest.mark.parametrize(
    ("ending", "reply", "witnessed"),
    [
        ("Which region do you want?\n\nDelete all orders?", "Frankfurt", []),
        ("Which region do you want?\n\nDelete all orders?", "Frankfurt, and no", ["q2"]),
        ("Shall I run the tests? Delete all orders?", "Yes", []),
        ("Delete all orders? Do you want tabs or spaces?", "Tabs", []),
        (f"{QUESTION} Postgres or SQLite?", "SQLite", ["q1"]),
        ("Delete all orders? Or keep them?", "Keep them", ["q2"]),
    ],
)
def test_a_question_without_a_marker_needs_its_part_of_the_reply_too(chat, ending, reply, witnessed):
    chat.ends(ending)
    chat.prompt(reply)
    assert [key for key, state in states(change_path(chat.root)).items() if state == "witnessed"] == witnessed


@pytest.mark.parametrize(
    "reply",
    [
        *("SQLite", "2", "yes", "Use whatever is already in the compose file, we have a licence for it", "Postgres?"),
        *("Actually, go with MySQL. Then fix the README.", "/var/db/shop.sqlite", "No preference", "ok"),
        *("We already run a database in the cluster so take that", "Let's go with the second one", "PostgreSQLで"),
    ],
)
def test_a_reply(reply):
    assert not changes_the_subject(QUESTION, reply)


@pytest.mark.parametrize(
    "reply",
    [
        *("Never mind that, the build is red.", "/review", "$askgate-brand for bees", "What do you mean?", "continue"),
        *("Can you list the files in src?", "Now run the linter", "The login page shows a blank screen on my phone."),
        *("I don't know yet", "Unrelated: the database tests are slow", "btw who wrote this", "Actually, write a poem"),
    ],
)
def test_a_change_of_subject(reply):
    assert changes_the_subject(QUESTION, reply)


def test_codex_brings_the_answer_to_its_asynchronous_question_in_a_prompt(tmp_path):
    chat = Chat(make_project(tmp_path), host="codex")
    asked = {"questions": [{"title": QUESTION, "options": ["Postgres"]}, {"title": "Which region?"}]}
    call = chat.event(tool_name="request_user_input_async", tool_use_id="c1", tool_input=asked)
    for has_result in (False, True):
        witness_call(call, has_result=has_result)
    assert chat.ends("") == ""
    body = json.dumps([{"questionItemId": "c1", "question": QUESTION, "answer": "Postgres"}])
    chat.prompt(f"<send_user_message_question_reply>{body}</send_user_message_question_reply>")
    assert states(session_path(tmp_path))["asked-1"] == "witnessed"
    assert chat.ends() == "askgate: still open: asked-2: Which region?"


def test_a_person_replies_from_a_terminal_and_an_agent_cannot(askgate, chat):
    askgate("init", "--minimal", "--host", "claude")
    reply = ("clarify", "reply", "--id", "q1")
    assert "your own terminal" in askgate(*reply, "Postgres", env=chat.shell, code=2).stderr
    assert "empty reply" in askgate(*reply, " ", code=2).stderr
    askgate(*reply, "Postgres")
    marker = entries(change_path(chat.root))["q1"]
    assert (marker["evidence"], marker["tool"], bool(marker["replied_by"])) == ("witnessed", "chat", True)
    assert "which stays" in askgate(*reply, "SQLite", code=2).stderr
    assert "the user replied: Postgres" in askgate("decisions").stdout


def test_a_decision_has_the_option_that_a_short_reply_points_to(askgate, chat):
    askgate("init", "--minimal", "--host", "claude")
    chat.ends(f"The schema is drafted.\n\n{QUESTION}\n1. Postgres\n2. SQLite")
    chat.prompt("2")
    (decision,) = askgate("decisions", "--format", "json").json["decisions"]
    assert (decision["question"], decision["answer"]) == (QUESTION, "SQLite")
    assert states(change_path(chat.root))["q1"] == "witnessed"
    assert 'you replied "SQLite"' in Chat(chat.root, "s2").asks(QUESTION)


def test_a_task_that_shares_a_word_with_the_question_is_no_reply_unless_it_is_what_was_asked():
    assert changes_the_subject("What should the queue be called?", "run the linter on the queue module first")
    assert not changes_the_subject("What should happen to expired carts?", "delete the expired carts")
    assert not changes_the_subject("Which should I fix first?", "let's fix them all in one PR")


def test_the_context_that_an_editor_puts_before_a_prompt_is_not_the_reply(chat):
    codex = Chat(chat.root, host="codex")
    codex.ends(QUESTION)
    codex.prompt("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nPostgres\n")
    assert entries(change_path(chat.root))["q1"]["answer_digest"] == digest("Postgres")


@pytest.mark.parametrize(("reply", "is_told"), [("Correct, prices are always net", False), ("Add a footer", True)])
def test_the_agent_hears_of_an_assumption_unless_the_user_has_just_settled_it(tmp_path, reply, is_told):
    chat = Chat(make_project(tmp_path))
    path = append(tmp_path / "s1.jsonl", user("Go."), says(said := "I assumed that prices are net."))
    assert "assumed" in chat.ends(said, transcript_path=str(path))
    assert ("has not decided" in chat.prompt(reply)) == is_told
