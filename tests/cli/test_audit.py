from pathlib import Path

from tests.kit.transcripts import answered, append, calls, command, edits, says, timed_out, user

Q = "Which format?"


def test_it_reads_this_project_or_all_and_writes_nothing(askgate, tmp_path):
    projects = Path.home() / ".claude/projects"
    lines = [user("Go."), *answered(Q, "PDF"), says("I assumed A4."), *timed_out("Which tone?")]
    append(projects / "here/s1.jsonl", *lines, cwd=tmp_path / "src")
    append(projects / "there/s2.jsonl", user("Go."), session="s2", cwd=f"{tmp_path}-2")
    before = {*Path.home().rglob("*"), *tmp_path.rglob("*")}

    assert askgate("audit", "--output-format=json").result == {
        "host": "claude",
        "id": "s1",
        "path": str(projects.resolve() / "here/s1.jsonl"),
        "corrections": [],
        "assumptions": ["I assumed A4."],
        "questions": [
            {"question": Q, "how": "tool", "outcome": "answered", "answer": "PDF"},
            {"question": "Which tone?", "how": "tool", "outcome": "timed_out", "answer": None},
        ],
    }
    assert "2 questions and 1 assumption in 2 conversations" in askgate("audit", "--all").stdout
    assert {*Path.home().rglob("*"), *tmp_path.rglob("*")} == before


def test_a_models_text_stays_text_in_the_terminal_and_the_page(askgate, tmp_path):
    odd = "<b>Which</b> \x1b[2J\ud83d?"
    lines = [command("report"), *answered(odd, odd), *timed_out(odd), edits(), {"type": "hologram"}]
    append(tmp_path / "s1.jsonl", *lines)
    printed = askgate("audit", "s1.jsonl", "--html").stdout
    page = (tmp_path / "askgate-audit.html").read_text()

    assert "report: 2 questions in 1 conversation\n  1 answered, 1 timed out" in printed
    assert "2× <b>Which</b> \\x1b[2J" in printed
    assert "Skipped 1 unknown line." in printed
    assert "&lt;b&gt;Which" in page
    assert "<b>" not in page
    assert askgate("audit", "s1.jsonl", "--output-format=json").result["questions"][0]["answer"] == odd


def test_it_says_what_to_do_when_there_is_nothing_or_an_argument_is_wrong(askgate, tmp_path):
    assert "Try --all" in askgate("audit").stderr
    assert "gone does not exist" in askgate("audit", "gone", code=2).stderr
    before = append(tmp_path / "s1.jsonl", user("Go.")).read_text()
    assert "would overwrite s1.jsonl" in askgate("audit", "--html", "s1.jsonl", code=2).stderr
    assert (tmp_path / "s1.jsonl").read_text() == before


def test_it_leads_with_what_cost_most_and_fits_two_screens(askgate, tmp_path):
    append(tmp_path / "quiet.jsonl", command("tidy"), *answered("Which folder?", "src"), session="quiet")
    for number in range(9):
        asked = [*answered(Q, "PDF"), *answered("Which size?", "A4"), *timed_out("Which tone?"), says("Stopping.")]
        went_on = [user("More."), says("Can I delete it?"), calls("Bash", command="rm shop.db"), says("I assumed A4.")]
        lines = [command(f"report-{number % 4}"), *asked, *went_on, user("No, put it back.")]
        append(tmp_path / f"s{number}.jsonl", *lines, session=f"s{number}")
    printed = askgate("audit", ".", "--html").stdout
    headings = [line.partition(":")[0] for line in printed.splitlines()[1:] if line[:1].isupper()]
    assert headings == ["Asked, and went on", "You corrected", "Assumed", "Timed out", "Keeps asking"]
    assert "  2026-02-02  Can I delete it?\n    then ran: rm shop.db\n    $ claude --resume s8\n" in printed
    assert f"$ askgate draft --from-transcript {tmp_path.resolve()}/s8.jsonl --line 13" in printed
    assert "tidy" not in printed
    assert len(printed.splitlines()) <= 80
    assert (tmp_path / "askgate-audit.html").read_text().count("rm shop.db") == 9
