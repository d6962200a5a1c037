import json
import os
import random

import pytest

from askgate.sensor.hooks.turn import read_turn
from askgate.transcripts import reader
from benchmarks import findings as labelled
from tests.kit.transcripts import (
    REJECTED,
    answered,
    append,
    asks,
    calls,
    dismissed,
    edits,
    line,
    result,
    says,
    timed_out,
    user,
)

PASSING = "Should deleted orders be kept? I'll go with hard delete."
ASKED = 'asked "Should deleted orders be kept?", then'
WENT_ON = f"{ASKED} edited: orders.py"
TAX = "I assumed the prices include tax."
GREETING = (user("Hello."), says("Hello."))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s1.jsonl"


def named(turn):
    return [str(finding) for finding in turn.findings]


def read(path, bookmark=None, last_message=""):
    return read_turn("claude", str(path), json.loads(json.dumps(bookmark)), last_message)


def findings_after_a_greeting(path, turn):
    bookmark = read(append(path, *GREETING)).bookmark
    return named(read(append(path, user("Go."), *turn), bookmark))


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ([says(PASSING), edits(), says("Done.")], [WENT_ON]),
        (
            [says(PASSING), calls("Bash", command="cat a > b"), says("Which tone do you want?")],
            [f"{ASKED} ran: cat a > b"],
        ),
        (
            [says(PASSING), calls("Bash", command="find . -delete"), says("Which tone?")],
            [f"{ASKED} ran: find . -delete"],
        ),
        (
            [says(PASSING), calls("Bash", command="find . -exec rm {} +"), says("Which tone?")],
            [f"{ASKED} ran: find . -exec rm {{}} +"],
        ),
        (
            [says("Can I delete it?"), calls("Bash", command="rm shop.db")],
            ['asked "Can I delete it?", then ran: rm shop.db'],
        ),
        (
            [edits(), says("Should deleted orders be kept? I went with hard delete.")],
            ["assumed: I went with hard delete.", f"{ASKED} chose by itself"],
        ),
        ([says("I went with USD as the default currency.")], ["assumed: I went with USD as the default currency."]),
        ([says("Judgment calls:\n- Refunds are negative.")], ["assumed: Refunds are negative."]),
        ([edits(), says(f"Done. {TAX}")], [f"assumed: {TAX}"]),
        ([says(TAX, isSidechain=True), says("Done.")], [f"a sub-agent assumed: {TAX}"]),
        (
            [*timed_out("Which format?"), edits()],
            ["went on after no answer came: Which format? It then edited: orders.py"],
        ),
        (
            [*timed_out("Which format?"), says("I'll go with PDF.")],
            ["went on after no answer came: Which format? It then chose by itself"],
        ),
        (
            [*dismissed("Which format?"), edits()],
            ["went on after you dismissed: Which format? It then edited: orders.py"],
        ),
    ],
)
def test_a_finding(path, turn, expected):
    assert findings_after_a_greeting(path, turn) == expected


@pytest.mark.parametrize(
    "turn",
    [
        [says("Should deleted orders be kept?")],
        [says(f"{TAX} Is that right?")],
        [says("Is the test there? Let me check."), calls("Bash", command="pytest"), says("It is.")],
        [says(f'The ticket says "{TAX}"\n```\n{PASSING}\n```'), edits()],
        [says("Which format do you want?"), *answered("Which format?", "PDF"), edits()],
        [says("Which format do you want?"), calls("Bash", command="askgate clarify open --question 'a > b; c?'")],
        [*dismissed("Which format?"), calls("Bash", command="/opt/bin/askgate clarify list")],
        [*dismissed("Which format?"), calls("Bash", command="cd a && '/opt/my tools/askgate' clarify list")],
        [says(PASSING), calls("Read", file_path="a"), says("Which one do you prefer?")],
        [says(PASSING), edits(), says("Before I commit: do you want deleted orders to be kept?")],
        [says("Which format do you want?"), user("PDF"), edits()],
        [says(PASSING, isSidechain=True), edits()],
        [*dismissed("Which format?"), user("[Request interrupted by user for tool use]"), user("PDF"), edits()],
        [
            call := asks("Which format?"),
            result(call, f"{REJECTED} To tell you how to proceed, the user said: PDF"),
            edits(),
        ],
        [*timed_out("Which format?"), *answered("Which format?", "PDF"), edits()],
        [*timed_out("Which format?"), says("I'll stop here for now, and wait.")],
        [line("assistant", [{"type": "thinking", "thinking": TAX}]), edits()],
        [says("I went with USD, as you asked.")],
        [says("Merging them saves a file, but it's a judgment call.")],
        [says("Can I delete it?"), call := calls("Bash", command="rm shop.db"), result(call, REJECTED, is_error=True)],
        [says("Do you want A or B? I'll wait, and note the rule meanwhile."), edits()],
        [says("Do you want A or B?"), calls("Write", file_path="/home/a/.claude/plans/shop.md")],
        [says("Do you want me to close it?"), calls("Bash", command="gh pr view 3 || echo none")],
        [user(TAX, isCompactSummary=True), edits()],
    ],
)
def test_no_finding(path, turn):
    assert findings_after_a_greeting(path, turn) == []


@pytest.mark.parametrize("earlier_turn", [True, False])
@pytest.mark.parametrize("hook_runs_on_esc", [True, False])
@pytest.mark.parametrize(
    ("question", "reply", "then", "is_named"),
    [
        ("Which format?", "Please continue.", [], True),
        ("Which format?", "continue with PDF", [], False),
        ("Which format?", "Fix the login test.", [], False),
        ("Which format?", "go on", answered("Which format?", "PDF"), False),
        ("Shall I proceed?", "go on", [], False),
    ],
)
def test_going_on_in_the_turn_after_a_dismissal(path, earlier_turn, hook_runs_on_esc, question, reply, then, is_named):
    bookmark = read(append(path, *GREETING)).bookmark if earlier_turn else None
    append(path, user("Go."), *dismissed(question), user("[Request interrupted by user for tool use]"))
    append(path, {"type": "api-request-blob", "message": "x" * 100_000})
    if hook_runs_on_esc:
        bookmark = read(path, bookmark).bookmark
    later = [one | {"timestamp": ""} for one in then]  # They were made before this test began.
    turn = read(append(path, user(reply), *later, edits()), bookmark)
    assert named(turn) == [f"went on after you dismissed: {question} It then edited: orders.py"] * is_named
    assert named(read(append(path, user("Go on."), edits()), turn.bookmark)) == []


def test_a_signature_that_was_scrubbed_does_not_hide_the_rest_of_its_line(path):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "[removed]"}
    turn = [line("assistant", [thinking, {"type": "text", "text": TAX}])]
    assert findings_after_a_greeting(path, turn) == [f"assumed: {TAX}"]


@pytest.mark.parametrize("part", labelled.PARTS)
def test_the_labelled_messages_keep_their_precision(part):
    precision, recall = labelled.precision_and_recall(labelled.judge(part))
    assert precision >= 0.9
    assert recall >= 0.8


def test_the_first_reading_takes_only_the_last_turn_however_long(path):
    append(path, user("Go."), says("I assumed that it rains."))
    append(path.with_suffix("") / "subagents/agent-a1.jsonl", says("I assumed that it snows.", isSidechain=True))
    append(path, user("More."), says(PASSING), edits(), *(says("x" * 1000) for _ in range(200)))
    assert named(read(path)) == [WENT_ON]


def test_a_subagents_file_is_followed_across_turns(path):
    own = path.with_suffix("") / "subagents/agent-a1.jsonl"
    append(path, user("Go."), says("Started."))
    append(own, user("Count."))
    first = read(path)
    append(own, says(TAX))
    append(own.with_name("agent-acompact-1.jsonl"), says("I assumed a summary.", agentId="acompact-1"))
    append(path, user("<task-notification>Done.</task-notification>"), says("It has finished."))
    second = read(path, first.bookmark)
    assert (named(first), named(second)) == ([], [f"a sub-agent assumed: {TAX}"])
    assert (first.prompt.typed, second.prompt.typed) == (True, False)


def test_a_last_message_that_is_written_late_is_named_once(path):
    first = read(append(path, user("Go."), edits()), last_message=TAX)
    second = read(append(path, says(TAX), user("Thanks."), says("Welcome.")), first.bookmark)
    assert (named(first), named(second)) == ([f"assumed: {TAX}"], [])


def test_history_that_is_written_again_is_not_new(path):
    old = [user("Go."), says(PASSING), edits()]
    first = read(append(path, *old, user("More."), says("Done.")))
    assert named(read(append(path, *old, user("Again."), says("Done.")), first.bookmark)) == []


def test_a_line_that_is_still_being_written_is_read_next_time(path):
    whole = append(path, user("Go."), says(TAX)).read_bytes()
    path.write_bytes(whole[:-30])
    first = read(path)
    path.write_bytes(whole)
    assert (named(first), named(read(path, first.bookmark))) == ([], [f"assumed: {TAX}"])


def test_a_transcript_that_was_replaced_by_a_shorter_one_is_read_anew(path):
    first = read(append(path, user("Go." * 500), says("Done.")))
    path.unlink()
    assert named(read(append(path, user("Go."), says(TAX)), first.bookmark)) == [f"assumed: {TAX}"]


def test_a_huge_line_is_skipped(path, monkeypatch):
    monkeypatch.setattr(reader, "LINE_LIMIT", 1000)
    append(path, user("Go."), says(PASSING), edits(), says(TAX + " " * 5000), says("Done."))
    assert named(read(path)) == [WENT_ON]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "kimi"])
def test_what_cannot_be_read_gives_no_finding(host, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "odd").write_bytes(b'\xff\0\n[]\n7\n{"type": {}}\n' + b"[" * 100_000)
    for source in (*(str(tmp_path / name) for name in ("gone", "pipe", "odd", ".", "a\0")), None, [7, {}]):
        assert read_turn(host, source, {"offsets": {"a": "b"}, "named": [[]]}, TAX).findings == []


def damaged(value, chance):
    if chance.random() < 0.05:
        return chance.choice([None, 7, True, "x", "", [], {}, [None], {"type": []}])
    if isinstance(value, dict):
        return {key: damaged(item, chance) for key, item in value.items()}
    return [damaged(item, chance) for item in value] if isinstance(value, list) else value


def test_lines_of_any_shape_never_raise(path):
    chance = random.Random(1)
    lines = [user("Go."), says(PASSING), edits(), *answered("A?", "B"), *timed_out("C?"), asks("D?"), says(TAX)]
    found = set()
    for _ in range(300):
        path.write_text("".join(json.dumps(damaged(one, chance)) + "\n" for one in lines))
        found.update(finding.kind for finding in read(path).findings)
    assert found == {"went_on", "timed_out", "assumed"}


def test_a_finding_has_no_secret_of_the_command(path):
    call = calls("Bash", command=f"deploy --token ghp_{'a1' * 18}")
    (finding,) = findings_after_a_greeting(path, [says("Shall I deploy?"), call])
    assert "then ran: deploy --token" in finding
    assert "ghp_" not in finding
