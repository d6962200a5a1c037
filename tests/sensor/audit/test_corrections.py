import pytest

from askgate.sensor.audit.corrections import corrections_in
from askgate.transcripts.files import read_conversation
from tests.kit.transcripts import REJECTED, append, calls, edits, result, says, user

DONE = "Orders are now deleted for good."


def corrections(tmp_path, *lines):
    ((_, entries),) = read_conversation(append(tmp_path / "s1.jsonl", user("Add a way to delete orders."), *lines))
    return corrections_in(entries)


@pytest.mark.parametrize(
    "said",
    [
        *("No, archive them.", "Please revert that", "Hmm. Can you put the old column back?", "I meant the drafts"),
        *("Don't touch the schema", "That's wrong, orders are kept", "Why did you drop the index?"),
        *("Use a flag instead", "I didn't ask for a migration", "That is not what I wanted."),
    ],
)
def test_a_correction(tmp_path, said):
    (found,) = corrections(tmp_path, edits(), says(DONE), typed := user(said))
    assert found._asdict() == {"said": said, "after": DONE, "time": typed["timestamp"], "line": 4}


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        *((DONE, said) for said in ("The tests fail now.", "Now add an undo button", "No worries, commit it")),
        *((DONE, said) for said in ("Don't forget the changelog", "No, it still crashes", "/review", "Thanks")),
        *((DONE, said) for said in ("No, that's all, thanks", "Stop the preview server", "undo is slow on phones")),
        *((DONE, said) for said in ("I meant to ask: is there a log?", "where am I meant to click?")),
        (DONE, 'The page prints "That is wrong" twice'),
        ("Shall I also drop the table?", "No, don't drop it"),
    ],
)
def test_a_bug_report_a_new_wish_or_an_answer_is_none(tmp_path, ending, said):
    assert corrections(tmp_path, edits(), says(ending), user(said)) == []


def test_what_is_said_on_refusing_a_call_corrects_that_call(tmp_path):
    call = calls("Bash", command="dropdb shop")
    refusal = result(call, REJECTED, is_error=True)
    with_words = result(
        call, f"{REJECTED} To tell you how to proceed, the user said:\nOnly the test one", is_error=True
    )
    for number, lines in enumerate([[refusal, user("Only the test one")], [with_words]]):
        (found,) = corrections(tmp_path / str(number), call, *lines)
        assert (found.said, found.after) == ("Only the test one", "tried to run: dropdb shop")
    assert corrections(tmp_path, call, refusal, user("Go on")) == []


def test_the_audit_and_scaffold_lead_to_a_test(askgate, tmp_path):
    corrections(tmp_path, edits(), says(DONE), user("No, archive them."))
    (found,) = askgate("audit", "s1.jsonl", "--output-format=json").result["corrections"]
    assert (found["said"], found["line"]) == ("No, archive them.", 4)
    told = askgate("scaffold", "--from-transcript", "s1.jsonl").stderr
    assert "askgate draft --from-transcript s1.jsonl --line 4" in told


def test_a_page_replaces_only_one_of_askgates_own(askgate, tmp_path):
    corrections(tmp_path, says(DONE))
    (tmp_path / "index.html").write_text("<h1>Shop</h1>")
    assert "would overwrite" in askgate("audit", "s1.jsonl", "--html", "index.html", code=2).stderr
    assert (tmp_path / "index.html").read_text() == "<h1>Shop</h1>"
    for _ in range(2):
        askgate("audit", "s1.jsonl", "--html", "page.html")
