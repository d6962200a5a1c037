import gzip
import json
import os
import re

import pytest

from askgate.sensor.audit.conversations import Dialogue, History, files_at
from askgate.sensor.audit.report import Report
from askgate.transcripts.compressed import zstd
from askgate.transcripts.files import read_conversation
from tests.kit.repositories import git
from tests.kit.transcripts import (
    REJECTED,
    answered,
    append,
    asks,
    calls,
    command,
    edits,
    result,
    says,
    timed_out,
    user,
)

Q = "Which format?"
TAX = "I assumed the prices include tax."


def audit(folder):
    return History(files_at([folder]))


def outcomes(conversation):
    return [(question["outcome"], question["answer"]) for question in conversation.as_json()["questions"]]


def outcomes_of(folder, *lines):
    append(folder / "s1.jsonl", user("Go."), *lines)
    (conversation,) = audit(folder).conversations
    return outcomes(conversation)


@pytest.mark.parametrize(
    ("told", "details", "is_error", "expected"),
    [
        ("", {"answers": {Q: "PDF"}}, False, [("answered", "PDF")]),
        ("", {"answers": {Q: ["PDF", "HTML"]}}, False, [("answered", "PDF, HTML")]),
        ("", {"answers": {Q: "(notes only)"}, "annotations": {Q: {"notes": "EPUB"}}}, False, [("answered", "EPUB")]),
        (f'User has answered your questions: "{Q}"="PDF". You can now continue.', None, False, [("answered", "PDF")]),
        ("User has answered your questions: . You can now continue.", {"answers": {}}, False, [("unanswered", None)]),
        (REJECTED, "User rejected tool use", True, [("dismissed", None)]),
        (f"{REJECTED} The user wants to clarify these questions.", f"Error: {REJECTED}", True, [("dismissed", None)]),
        ("No response after 60s.", {"answers": {Q: "PDF"}, "afkTimeoutMs": 60000}, False, [("timed_out", None)]),
        ("Answer questions?", "Error: Answer questions?", True, [("unanswered", None)]),
        ("<tool_use_error>InputValidationError: too big</tool_use_error>", "InputValidationError", True, []),
    ],
)
def test_the_outcome_of_a_call(tmp_path, told, details, is_error, expected):
    call = asks(Q)
    assert outcomes_of(tmp_path, call, result(call, told, details, is_error=is_error)) == expected


def test_a_skipped_question_and_a_call_without_a_result_are_unanswered(tmp_path):
    form = asks("Which tone?", Q)
    found = outcomes_of(tmp_path, form, result(form, details={"answers": {Q: "PDF"}}), asks("Which size?"), user("A4"))
    assert found == [("unanswered", None), ("answered", "PDF"), ("unanswered", None)]


@pytest.mark.parametrize(
    ("following", "expected"),
    [
        ([user("PDF")], ("answered", "PDF")),
        ([user("/srv/out.pdf")], ("answered", "/srv/out.pdf")),
        ([user("<command-name>/model</command-name>"), user("<bash-input>ls</bash-input>")], ("unanswered", None)),
        ([user("A report.", origin={"kind": "task-notification"}), says("Noted."), user("PDF")], ("answered", "PDF")),
        ([user("Count the files.", isSidechain=True), user("A skill's body.", isMeta=True)], ("unanswered", None)),
        ([user("Never mind, fix the login test first.")], ("unanswered", None)),
        (
            [user("let's do them all in one go, there is no hurry")],
            ("answered", "let's do them all in one go, there is no hurry"),
        ),
        ([command("review")], ("unanswered", None)),
    ],
)
def test_only_a_person_answers_a_question_in_prose(tmp_path, following, expected):
    assert outcomes_of(tmp_path, says("Which format do you want?"), *following) == [expected]


def test_what_may_be_only_an_offer_is_never_unanswered(tmp_path):
    offer, moves_on = says("Fertig. Soll ich noch ein Diagramm machen?"), user("Never mind, fix the login test first.")
    lines = [
        offer,
        moves_on,
        says("PR 7 is ready for your merge."),
        user("Thanks."),
        says("Welches Format?"),
        user("PDF"),
    ]
    assert outcomes_of(tmp_path, *lines) == [("answered", "PDF")]


def test_repeated_lines_count_once_and_a_repeated_question_twice(tmp_path):
    once = [*answered(Q, "PDF"), says("Which tone do you want?")]
    found = outcomes_of(tmp_path, *once, *once, user("Dry"), *answered(Q, "PDF"))
    assert found == [("answered", "PDF"), ("answered", "Dry"), ("answered", "PDF")]


def test_a_subagents_call_counts_only_if_it_was_shown(tmp_path):
    refused = [
        call := asks("Which tone?"),
        result(call, "<tool_use_error>No such tool</tool_use_error>", is_error=True),
    ]
    lines = [line | {"isSidechain": True} for line in (*refused, *answered(Q, "PDF"))]
    assert outcomes_of(tmp_path, *lines) == [("answered", "PDF")]


def test_a_fork_has_only_its_own_questions_and_a_backup_can_have_the_answer(tmp_path):
    call, answer = answered(Q, "PDF")
    start = [user("Go."), says(TAX), call]
    os.utime(append(tmp_path / "backup/full.jsonl", *start), (1, 1))
    os.utime(append(tmp_path / "s1.jsonl", *start, answer), (2, 2))
    append(tmp_path / "a-fork.jsonl", *start, answer, *timed_out(Q), session="s2")
    assert [(one.id, list(one.assumptions), outcomes(one)) for one in audit(tmp_path).conversations] == [
        ("s1", [TAX], [("answered", "PDF")]),
        ("s2", [], [("timed_out", None)]),
    ]


def test_unknown_lines_are_counted_and_known_ones_are_not(tmp_path):
    call, answer = answered(Q, "PDF")
    path = append(tmp_path / "s1.jsonl", call, {"type": "hologram"}, call | {"type": "api-request-blob"}, answer)
    append(path, {"type": "file-history-delta"})
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b'\n{"type": "us')
    history = audit(tmp_path)
    assert (history.unknown_lines, outcomes(*history.conversations)) == (2, [("answered", "PDF")])


def test_a_damaged_store_is_named_and_the_rest_is_read(tmp_path):
    (tmp_path / "opencode.db").write_bytes(b"SQLite format 3\0" + bytes(200))
    assert outcomes_of(tmp_path, *answered(Q, "PDF")) == [("answered", "PDF")]
    assert "opencode.db" in Report(audit(tmp_path)).text()


def test_typed_text_in_codex_is_the_answer(tmp_path):
    arguments = json.dumps({"questions": [{"id": "q1", "question": Q}]})
    output = json.dumps({"answers": {"q1": {"answers": ["None of the above", "user_note: EPUB"]}}})
    items = [
        {"type": "function_call", "name": "request_user_input", "call_id": "1", "arguments": arguments},
        {"type": "function_call_output", "call_id": "1", "output": output},
    ]
    append(tmp_path / "rollout.jsonl", *({"type": "response_item", "payload": item} for item in items))
    assert outcomes(*audit(tmp_path).conversations) == [("answered", "EPUB")]


def test_each_skill_has_its_questions_its_subagents_assumptions_and_its_repeats(tmp_path):
    append(tmp_path / "s1.jsonl", command("report"), says("Which tone do you want?"), user("Dry"))
    append(tmp_path / "s1/subagents/agent-a1.jsonl", says(TAX, isSidechain=True))
    append(tmp_path / "s1.jsonl", *answered(Q, "PDF"), edits(), user("Now fix the bug."), *answered(Q, "HTML"))
    again = [*answered("Which format would you like?", "PDF"), *answered("Which date format?", "ISO")]
    append(tmp_path / "s2.jsonl", user("Go."), calls("Skill", skill="report"), *again, session="s2")
    report, outside = Report(audit(tmp_path)).summaries
    assert (report.skill, report.conversations, report.questions, report.assumptions) == ("report", 2, 4, 1)
    assert [(one.times, one.answers) for one in report.repeated] == [(2, {"PDF": 2})]
    assert (outside.skill, outside.questions, outside.assumptions, outside.repeated) == (None, 1, 0, [])


@pytest.mark.parametrize(("start", "title"), [(user, "(no skill)"), (command, "report")])
def test_questions_are_not_said_to_be_in_a_conversation_that_has_none(tmp_path, start, title):
    append(tmp_path / "s1.jsonl", start("report"), *answered(Q, "PDF"), *answered(Q, "HTML"))
    append(tmp_path / "s2.jsonl", start("report"), says("Done."), session="s2")
    assert f"{title}: 2 questions in 1 of 2 conversations" in Report(audit(tmp_path)).text()


def test_codex_gets_the_answer_to_an_asynchronous_question_as_a_message(tmp_path):
    arguments = json.dumps({"questions": [{"title": "Which tone?"}, {"title": Q, "options": ["PDF"]}]})
    tag = "send_user_message_question_reply"
    reply = f"<{tag}>{json.dumps([{'question': Q, 'answer': 'PDF'}])}</{tag}>"
    items = [
        {"type": "function_call", "name": "request_user_input_async", "call_id": "1", "arguments": arguments},
        {"type": "function_call_output", "call_id": "1", "output": '{"accepted":true}'},
        {"type": "message", "role": "user", "content": [{"text": reply}]},
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "2"},
        {"type": "message", "role": "user", "content": [{"text": "Now commit."}]},
    ]
    append(tmp_path / "rollout.jsonl", *({"type": "response_item", "payload": item} for item in items))
    assert outcomes(*audit(tmp_path).conversations) == [("unanswered", None), ("answered", "PDF")]


def chained(parent, *lines):
    parents = [parent and parent["uuid"], *(line["uuid"] for line in lines)]
    return [line | {"parentUuid": uuid} for line, uuid in zip(lines, parents, strict=False)]


def in_claude_code():
    start = chained(None, user("Go."), says("Which database do you want?"), {"type": "system", "uuid": "end"})
    return [*start, *chained(start[-1], user("MongoDB"), says(TAX)), *chained(start[-1], user("SQLite"), edits())]


def codex_says(role, text):
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}}


def in_codex():
    return [
        *(codex_says("user", "Go."), codex_says("assistant", "Which database do you want?")),
        *(codex_says("user", "MongoDB"), codex_says("assistant", TAX)),
        {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}},
        codex_says("user", "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nSQLite"),
    ]


def in_gemini():
    said = [("user", "Go."), ("gemini", "Which database do you want?"), ("user", "MongoDB"), ("gemini", TAX)]
    records = [{"id": text, "type": kind, "content": text} for kind, text in [*said, ("user", "SQLite")]]
    return [{"sessionId": "s1", "projectHash": "a"}, *records[:-1], {"$rewindTo": "MongoDB"}, records[-1]]


@pytest.mark.parametrize("lines", [in_claude_code, in_codex, in_gemini])
@pytest.mark.parametrize(("suffix", "compress"), [("", bytes), (".gz", gzip.compress), (".zst", zstd.compress)])
def test_after_a_rewind_only_the_branch_that_was_kept_counts(tmp_path, lines, suffix, compress):
    file = tmp_path / f"s1.jsonl{suffix}"
    file.write_bytes(compress("".join(json.dumps(line) + "\n" for line in lines()).encode()))
    (conversation,) = audit(tmp_path).conversations
    assert (outcomes(conversation), conversation.assumptions) == ([("answered", "SQLite")], {})
    assert [answer for _, answer in Dialogue(read_conversation(file)).answers] == ["SQLite"]


def test_a_compaction_and_calls_side_by_side_are_no_rewind(tmp_path):
    start = chained(None, user("Go."), *answered(Q, "PDF"))
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "compacted"}
    later = chained(None, boundary, user("Summary.", isCompactSummary=True), user("More."), *answered(Q, "HTML"))
    append(tmp_path / "s1.jsonl", *start, *chained(start[0], edits()), *later)
    assert outcomes(*audit(tmp_path).conversations) == [("answered", "PDF"), ("answered", "HTML")]


def test_the_question_tool_of_an_app_counts(tmp_path):
    call = calls("mcp__studio__AskUserQuestion", questions=[{"question": Q, "options": ["PDF", "HTML"]}])
    lines = [says("Which format do you want?"), call, result(call, [{"type": "text", "text": "Answers:\n1. PDF"}], [])]
    assert outcomes_of(tmp_path, *lines, edits()) == [("answered", "PDF")]


def test_a_projects_conversations_are_found_in_its_worktrees_and_behind_links(tmp_path):
    git(tmp_path, "init", "shop")
    git(shop := tmp_path / "shop", "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "../beside")
    (tmp_path / "link").symlink_to(shop)
    for name in ("shop", "beside", "link", "other"):
        append(tmp_path / f"disk/{name}.jsonl", user("Go."), session=name, cwd=tmp_path / name)
    (projects := tmp_path / "projects").mkdir()
    (projects / "moved").symlink_to(tmp_path / "disk")
    (projects / "circle").symlink_to(projects)
    assert {found.id for found in History(files_at([projects]), shop).conversations} == {"shop", "beside", "link"}


def test_folders_that_claude_files_under_one_name_are_told_apart(tmp_path):
    (own := tmp_path / "商店").mkdir()
    filed = tmp_path / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(own))
    for name, folder in {"own": "商店", "other": "日记", "below": "日记/src", "moved": "old"}.items():
        append(filed / f"{name}.jsonl", user("Go."), session=name, cwd=tmp_path / folder)
    assert {found.id for found in History(files_at([filed]), own).conversations} == {"own", "moved"}


def test_what_cannot_be_read_is_named(tmp_path):
    (tmp_path / "cut.jsonl.zst").write_bytes(zstd.compress(b"{}\n" * 99)[:-4])
    (tmp_path / "link.jsonl").symlink_to("gone.jsonl")
    append(tmp_path / "odd.jsonl", {"type": "hologram"})
    gaps = "\n".join(Report(audit(tmp_path)).gaps)
    assert all(name in gaps for name in ("cut.jsonl.zst", "gone.jsonl", "odd.jsonl"))


def test_a_question_without_a_subject_repeats_only_with_the_same_options(tmp_path):
    picks = [answered("Which one?", "A", labels=labels) for labels in ("AB", "AC", "BA")]
    append(tmp_path / "s1.jsonl", command("report"), *(line for pick in picks for line in pick))
    assert [repeated.times for repeated in Report(audit(tmp_path)).summaries[0].repeated] == [2]


@pytest.mark.parametrize(
    ("start", "written", "read"),
    [(b"\xef\xbb\xbf", b"Go", "Go"), (b"", b"caf\xe9", "caf\ufffd"), (b"", rb"cut \ud83d", "cut \ud83d")],
)
def test_a_line_that_is_not_strict_json_is_still_read(tmp_path, start, written, read):
    file = append(tmp_path / "s1.jsonl", user("WORDS"))
    file.write_bytes(start + file.read_bytes().replace(b"WORDS", written))
    ((transcript, (message,)),) = read_conversation(file)
    assert (message.text, transcript.unknown_lines) == (read, 0)
