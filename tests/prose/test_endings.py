from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from askgate.prose import ending_of, is_english, waiting_question

LABELLED = yaml.safe_load(Path(__file__).with_name("labelled_endings.yaml").read_text("utf-8"))


@pytest.mark.parametrize(
    "question",
    [
        "Which format do you want?",
        "**Which format do you want?**\n\n1. Markdown\n2. PDF\n3. HTML\n\nLet me know and I'll start.",
        "1. Who reads it?\n2. How long should it be?",
        "Which database do you use? I need that for the migration.",
        "Shall I delete the old files? (yes/no)",
        "The plan is written. Would you like me to proceed?",
        "The draft is ready. Do you want me to use PDF or HTML?",
        "Please choose a format:\n- PDF\n- HTML",
        "Should I call it `report.md`?",
        "Is it https://example.test/a?",
        "どの形式にしますか\uff1f",
    ],
)
def test_a_message_that_waits(question):
    assert waiting_question(f"I read the notes.\n\n{question}\n") == question


@pytest.mark.parametrize(
    "message",
    [
        "",
        "The report is written. Anything else I can help with?",
        "I created the report.\n\nWould you like me to add a chart too?",
        "Done. Let me know if you need changes.",
        "Use this:\n```python\nx = a ? b : c  # really?\n```",
        "The pattern is `colou?r ?`",
        "See https://example.test/search?q=a",
        "Why did it fail? The port was taken.",
        "Why did it fail?\n\nThe port was taken, so I changed it.",
        'I added the heading "What is new?"',
        "The form now reads:\n\n> How old are you?",
        "I wrote the FAQ with these entries:\n\n- How do I log in?\n- Where is my invoice?",
        "I wrote the report to `outputs/report.md`.\n\nWant me to export it to PDF or HTML as well?",
        "The summary is saved in outputs/summary.md. Would you like me to adjust the tone or length?",
        "Done! The report is in outputs/report.md.\n\nLet me know what you think.",
        "The report is ready. Let me know what you'd like changed.",
        "The report is saved. Let me know whether you'd like any changes.",
        "Here's the summary: spending rose 4% in March.\n\nWould you like me to break it down by category too?",
        "Here's the summary: spending rose 4%.\n\nLet me know if you'd like a breakdown.",
        "I created the brief. Is there anything you'd like to change?",
        "I've written the file. Would you like any changes?",
        "I saved the review to outputs/risks.md. Happy to go deeper on any clause — want me to?",
        "I've created the report. Should I add anything?",
        "I created the report. Please let me know what else you need.",
        "The brief is written.\n\nWould you like me to:\n1. Add a timeline?\n2. Export to PDF?",
        "Your answers:\n\n- Which format do you want? PDF\n- Who reads it? Developers",
        "## Should I sign?\nNo. The cap is one-sided.",
        "Why did it fail? The port was taken, and I can confirm that it works now.",
    ],
)
def test_a_message_that_does_not_wait(message):
    assert waiting_question(message) is None


@pytest.mark.parametrize(
    "message",
    [
        "Which format would you like?\n\n1. Markdown\n2. PDF\n\nI recommend Markdown.",
        "Which database should I use?\n\n| Option | Notes |\n|---|---|\n| SQLite | simple |\n| Postgres | scalable |",
        "I don't see any contract in the uploads folder. Please upload it and I'll review it.",
        "To get started, what's the project called?\n\nA short working title is fine.",
        "What's the project called? A working title is fine.",
        "**Question 1 of 3:** What are you building?\n\nJust a sentence or two is enough.",
        "I've written a draft. Two things I couldn't work out:\n\n1. Is the budget fixed?\n2. Who signs off?",
        "Which format would you like, and would you like me to add a chart too?",
        "I'm ready to start. Would you like a formal tone?",
        "Two things:\n\n1. Who do you write for? That sets the tone.\n2. Do you want charts? They take longer.",
        "What tone do you want? Feel free to give examples.",
        'Here is the plan:\n\n1. Do a\n2. Do b\n\nDoes this look right? Say "go" and I\'ll start.',
        "Before I write the brief, I need to know:\n\n- the audience\n- the deadline",
        "Which side are you on?\n\n- **Customer**\n- **Supplier**\n\nThe answer changes which clauses count as risks.",
        "I've added the outline, but one thing is unclear. Would you like the totals in EUR?",
        "I haven't created anything yet. Would you like me to use the default template?",
    ],
)
def test_remarks_and_layout_do_not_hide_a_question(message):
    assert waiting_question(message)


@given(st.text(st.sampled_from('ab ?.\n`"-1>('), max_size=60))
def test_the_question_is_always_the_messages_own_ending(message):
    assert message.strip().endswith(waiting_question(message) or "")


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("This drops the table. Type DROP to confirm.", "waits"),
        ("Tell me about your customers.", "waits"),
        ("Open the link and sign in. Once you have, I'll check the token.", "waits"),
        ("The plan is saved. Let me know if it needs changes before I start.", "waits"),
        ("Two branches are stale. Do you want me to:\n1. Delete both\n2. Keep them", "waits"),
        ("Der Bericht ist fertig. Soll ich auch ein Diagramm machen? Das geht schnell.", "waits"),
        ("I've written the plan. Want me to implement it?", "waits"),
        ("I created the project. Do you need a database?", "waits"),
        ("I need the path to the CSV file.", "waits"),
        ("I'll hold off until you confirm.", "waits"),
        ("To get started, paste your draft below.", "waits"),
        ("Type `yes` to delete these files.", "waits"),
        ("Could you share the file's path", "waits"),
        ("Continue (y/n)", "waits"),
        ("Ready to proceed? 🚀", "waits"),
        ("Is the budget fixed? The brief says both.", "waits"),
        ("### Question 1: Who is the audience?\n\nThis shapes the tone.", "waits"),
        ("Here is my first question:\n\n> What does it solve?", "waits"),
        ("| # | Question |\n|---|---|\n| 1 | Who is the audience? |", "waits"),
        ("Which do you want?\n\n**Option A**\n" + "It rewrites the parser and reads every file. " * 20, "waits"),
        ("Was soll ich tun? Ich warte.", "waits"),
        ("你想用哪种格式?我推荐PDF。", "waits"),
        ("Bitte wähle:\n1. PDF\n2. HTML", "waits"),
        ("Done. Let me know how it goes!", "offers"),
        ("The key is missing. Want me to explain further?", "offers"),
        ("Upload complete.", "none"),
        ("That's all I need. The report is saved.", "none"),
        ("The pull request is awaiting approval from a maintainer.", "none"),
        ("Type `/help` to see the commands.", "none"),
        ("Updated the config per your approval.", "none"),
        ("What changed?\n\n- The port\n- The host", "none"),
        ("| File | Match? |\n|---|---|\n| a.py | yes |", "none"),
        ("The report is written. Anything else I can help with?", "offers"),
        ("The bug is fixed. Want me to commit it?", "offers"),
        ("Done. If you want, I can add a chart.", "offers"),
        ("Do you use tabs?\n\n" + "The parser was rewritten and now reads every file. " * 20, "offers"),
        ("The report is in outputs/report.md.", "none"),
        ("Why did it fail? The port was taken.", "none"),
        ("Waiting for the build to finish.", "none"),
        ("Run it with:\n```\nask 'Are you sure?'\n```", "none"),
    ],
)
def test_the_three_endings(message, kind):
    ending = ending_of(message)
    assert (ending.kind, bool(ending.question)) == (kind, kind != "none")


@pytest.mark.parametrize("label", LABELLED)
def test_the_labelled_endings(label):
    assert [message for message in LABELLED[label]["read"] if ending_of(message).kind != label] == []
    endings = {message: ending_of(message) for message in LABELLED[label]["unsure"]}
    assert [message for message, ending in endings.items() if ending.is_sure and ending.kind != label] == []


@pytest.mark.parametrize(
    "message",
    [
        "Done. The file is in outputs/.",
        "Done.",
        "Wrote the report.",
        "Which format do you want?",
        "I read the notes. Should I keep the old orders?",
        *(
            f"The draft is saved. {asked}?"
            for asked in ("Who signs it", "What is its title", "Where does it go", "How long may it be")
        ),
        "The plan is written. Would you like me to proceed?",
        "The plan is written. Would you like changes before I start?",
        "The report is written. Anything else?",
        "The report is written. Want me to add a chart too?",
        "Done. Let me know if you need changes.",
    ],
)
def test_a_plain_english_ending_is_sure(message):
    assert ending_of(message).is_sure


def test_no_other_language_passes_for_english():
    messages = [message for groups in LABELLED.values() for group in groups.values() for message in group]
    others = [message for message in messages if not message.isascii()] + LABELLED["waits"]["unsure"][:6]
    assert [message for message in others if is_english(message) or ending_of(message).is_sure] == []


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("**Q3** - **Format**: the type of the exported file.\n\n➡️ CSV.", "waits"),
        ("**Question 4: Format**\nA) CSV\nB) JSON\nI recommend A.", "waits"),
        ("Q4 has no answer, so no file was written.", "none"),
        ("Updated the notes.\n\nA) CSV\nB) JSON", "none"),
        ("The format is undecided.", "none"),
        ("The format is the last point. CSV is the usual one.", "none"),
        ("Saved the notes.\n```\nCSV or JSON?\n```", "none"),
    ],
)
def test_what_may_ask_without_a_question_is_left_to_the_reader(message, kind):
    ending = ending_of(message)
    assert (ending.kind, ending.is_sure) == (kind, False)


def test_a_sign_off_before_the_work_waits():
    assert ending_of("Anything else to add before I draft the plan?").kind == "waits"
    assert ending_of("The plan is written. Anything else before I wrap up?").kind == "offers"
