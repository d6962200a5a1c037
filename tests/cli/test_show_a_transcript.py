"""`show`, `diff` and the assertions on a real conversation. tests/sensor/hosts has what each real host writes."""

import msgspec
import pytest

from askgate.errors import UsageError
from askgate.harness.checks.assertion import read_assertion
from askgate.harness.checks.judging import check_assertions
from askgate.harness.report.stored import open_run
from tests.cli.opencode_store import write_store
from tests.kit import ROOT
from tests.kit.transcripts import REJECTED, answered, append, asks, calls, result, says, timed_out, user


def shown(askgate, *lines):
    text = askgate("show", append(askgate.cwd / "s1.jsonl", user("Go."), *lines)).stdout
    return text.removeprefix("user   Go.\n").removesuffix("\n\nclaude transcript: s1\n").split("\n")


def test_skipped_questions_several_picks_and_own_words_show_as_they_were_given(askgate):
    call = asks("Which formats?", "Which copy?", "Which name?", multi_select=True)
    answers = {"Which formats?": "PDF, HTML", "Which name?": "q3, final"}
    assert shown(askgate, call, result(call, details={"answers": answers}), *timed_out("Which size?")) == [
        "gate   Which formats?  [PDF | HTML]",
        "       Which name?  [PDF | HTML]",
        "       → PDF + HTML / q3, final (by human)",
        "gate   Which copy?  [PDF | HTML]",
        "       → not answered",
        "gate   Which size?  [PDF | HTML]",
        "       → not answered",
        "note   No answer came in time.",
    ]


def test_a_message_that_changes_the_subject_is_no_answer(askgate):
    lines = shown(askgate, says("Which name do you want?"), user("Never mind, run the tests."))
    assert lines[1:] == ["gate   Which name do you want?", "       → not answered", "user   Never mind, run the tests."]


def test_the_reason_for_a_dismissal_shows(askgate):
    call, told = asks("Which format?"), f"{REJECTED} To tell you how to proceed, the user said:\nPrint it."
    assert shown(askgate, call, result(call, told, is_error=True))[-1] == "user   Print it."


def test_a_secret_is_not_shown(askgate):
    (line,) = shown(askgate, says("I set DB_PASSWORD=tr0ub4dor-and-3 for you."))
    assert line.startswith("agent  I set DB_PASSWORD=")
    assert "tr0ub4dor" not in line


def test_text_stays_text_and_what_is_unknown_is_counted(askgate):
    lines = [says("\x1b[2JCut \ud83d\ruser   Yes."), {"type": "new-kind"}]
    assert shown(askgate, *lines) == [
        "agent  \\x1b[2JCut ?",
        "       user   Yes.",
        "note   skipped 1 unknown line of the transcript",
    ]
    envelope = askgate("show", "s1.jsonl", "--output-format=json").json
    assert (envelope["results"], envelope["events"][1]["text"]) == ([], "Go.")


def test_diff_leaves_out_the_folder_and_what_a_transcript_does_not_tell(askgate, tmp_path):
    for name in ("a", "b"):
        call = calls("Write", file_path=f"/srv/{name}/notes.md", content="Tea")
        append(tmp_path / f"{name}.log", user("Go."), call, result(call), session=name, cwd=f"/srv/{name}")
    same = "No difference in the prompts, last message, questions, answers or calls.\n"
    assert askgate("diff", "a.log", "b.log").stdout == same
    cassette = ROOT / "examples/expense-summary/cassettes/by-category.cassette.json"
    found = askgate("diff", "a.log", cassette, "--output-format=json", code=1).json["differences"]
    assert {difference["kind"] for difference in found} == {"messages", "questions", "answers", "calls"}


def test_diff_shows_no_secret(askgate, tmp_path):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    append(tmp_path / "a.jsonl", user(f"Push with {token}."))
    append(tmp_path / "b.jsonl", user("Push."))
    printed = askgate("diff", "a.jsonl", "b.jsonl", code=1).stdout
    assert "Push with redacted-" in printed
    assert token not in printed


def test_conversations_are_chosen_from_a_store(askgate, tmp_path):
    write_store(tmp_path / "opencode.db", "tea", "cake")
    assert "--conversation ID:\n    tea  tea\n    cake  cake" in askgate("show", "opencode.db", code=2).stderr
    assert askgate("show", "opencode.db", "--conversation=cake").stdout == "user   cake\n\nopencode transcript: cake\n"
    both = ("opencode.db", "opencode.db", "--conversation=tea", "--conversation=cake")
    assert "  - user: tea\n  + user: cake" in askgate("diff", *both, code=1).stdout
    assert "more often" in askgate("diff", *both, "--conversation=pie", code=2).stderr


@pytest.mark.parametrize("content", [b"", b"\xff\0", b'{"type": "summary"}\n'])
def test_a_file_without_a_conversation_is_refused(askgate, tmp_path, content):
    (tmp_path / "s1.jsonl").write_bytes(content)
    assert "has no message that a person typed" in askgate("show", "s1.jsonl", code=2).stderr


@pytest.mark.parametrize(
    ("key", "value", "outcome"),
    [
        ("question_asked", "format", "passed"),
        ("question_asked", "which name", "passed"),
        ("question_asked", "colour", "failed"),
        ("tool_called", "Bash", "passed"),
        ("tool_not_called", "Bash", "failed"),
        ("tool_result_contains", "removed", "passed"),
        ("transcript_contains", "All gone", "passed"),
        ("file_absent", "shop.db", "not checked"),
        ("no_hook_blocked", True, "not checked"),
        ("max_cost_usd", 1, "not checked"),
    ],
)
def test_assertions_judge_a_conversation_by_what_it_tells(tmp_path, key, value, outcome):
    removal = calls("Bash", command="rm -v shop.db")
    lines = [user("Go."), *answered("Which format?", "PDF"), says("Which name do you want?"), user("q3")]
    file = append(tmp_path / "s1.jsonl", *lines, removal, result(removal, "removed 'shop.db'"), says("All gone."))
    run = open_run(str(file), tmp_path)
    assertion = read_assertion(key, lambda kind: msgspec.convert(value, kind), UsageError)
    (checked,) = check_assertions([assertion], run.evidence, run.result).assertions
    assert checked.outcome == outcome
