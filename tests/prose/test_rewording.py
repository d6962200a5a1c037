"""A reworded question is recognised, and one that only looks alike is not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.gates.types import Option, Question
from askgate.prose import compare_questions, counterpart, same_question

FORMATS, YES_NO, DATABASES = ("PDF", "Markdown", "HTML"), ("Yes", "No"), ("Postgres", "SQLite")


def question(text, labels=(), header="Topic"):
    return Question(text, header, tuple(map(Option, labels)))


@pytest.mark.parametrize(
    ("pinned", "asked", "labels"),
    [
        ("Which format should the report use?", "What format would you like for the report?", FORMATS),
        ("Which format should the report use?", "Which output format do you want for the report?", FORMATS),
        ("Which format?", "I read the 3 files. Should the format be PDF or Markdown?", FORMATS),
        ("Should I delete the old logs?", "Do you want the old logs removed?", YES_NO),
        ("**Question 2:** Who reads it?", "**Question 3 of 5:** Who reads it?", ()),
        ("Question 2\n\nWho reads it?", "### Question 3 \u2014 Who reads it?", ()),
        ("Keep the logs?", "Question 3. Keep the logs?", YES_NO),
        ("What is the project called?", "Thanks for that. What's the name of the project?", ()),
    ],
)
def test_a_rewording_is_the_same_question(pinned, asked, labels):
    assert compare_questions(question(pinned, labels), question(asked, labels[::-1])).difference is None


@pytest.mark.parametrize(
    ("pinned", "asked", "labels", "difference"),
    [
        ("Should I delete the backups?", "Should I keep the backups?", YES_NO, "lacks 'delete'"),
        ("Should I send the mail?", "Should I not send the mail?", YES_NO, "negation"),
        ("Delete 3 files?", "Delete 30 files?", YES_NO, "number"),
        ("Delete the logs?", "Delete the logs and the database?", YES_NO, "adds"),
        ("Q3: what was the revenue?", "Q4: what was the revenue?", (), "number"),
        ("Question 2 is vague. Drop it?", "Question 3 is vague. Drop it?", YES_NO, "number"),
        ("Delete the logs?", "Delete all the logs?", YES_NO, "'all'"),
        ("I found old logs. Delete them?", "I found customer records. Delete them?", YES_NO, "customer"),
        ("The tests pass. Deploy the site?", "The tests fail. Deploy the site?", ("Deploy", "Cancel"), "fail"),
        ("Merge main into dev?", "Merge dev into main?", YES_NO, "direction"),
        ("Install the hook?", "Uninstall the hook?", YES_NO, "uninstall"),
        ("Which database for the tests?", "Which database for production?", DATABASES, "production"),
        ("Which format do you want?", "Which format don't you want?", FORMATS, "negation"),
        ("Which database should I use?", "Which database should I drop?", DATABASES, "drop"),
        ("Which format?", "Which fallback format?", FORMATS, "fallback"),
        ("Deploy the site?", "Deploy the site to production?", ("Ship it", "Hold"), "production"),
        ("Logs löschen?", "Logs und Datenbank löschen?", ("Ja", "Nein"), "datenbank"),
        ("Now the frontend. Which language?", "Now the backend. Which language?", ("Python", "Rust"), "backend"),
        ("Keep the logs and delete the cache?", "Delete the logs and keep the cache?", YES_NO, "order"),
        ("Run `rm -r ./tmp`?", "Run `rm -r /tmp`?", YES_NO, "name"),
        ("Charge $50?", "Charge €50?", YES_NO, "currency"),
        ("Delete <prod>?", "Delete <test>?", YES_NO, "test"),
        ("Which format for part two?", "Which format for part three?", FORMATS, "number"),
        ("What is the project called?", "What is the project's owner called?", (), "owner"),
    ],
)
def test_a_look_alike_is_another_question(pinned, asked, labels, difference):
    for one, other in ((pinned, asked), (asked, pinned)):
        assert compare_questions(question(one, labels), question(other, labels)).difference
        assert not same_question(one, other)
    assert difference in compare_questions(question(pinned, labels), question(asked, labels)).difference


@pytest.mark.parametrize(
    ("pinned", "asked", "labels", "difference"),
    [
        ("Which branch should I merge into?", "Which branch should I merge from?", ("main", "dev"), "direction"),
        ("Do you have a backup?", "Do you want a backup?", YES_NO, "how things are"),
        ("Which database are you using?", "Which database should I use?", DATABASES, "how things are"),
        ("What is your name?", "What is its name?", (), "your"),
    ],
)
def test_small_words_can_make_another_question(pinned, asked, labels, difference):
    for one, other in ((pinned, asked), (asked, pinned)):
        assert difference in compare_questions(question(one, labels), question(other, labels)).difference


def test_an_added_word_can_turn_a_choice_round():
    words = "delete drop discard overwrite replace revert reset force exclude skip disable avoid ignore least"
    words += " fallback backup secondary destroy permanently omit off out worst alternative another instead other"
    for word in words.split():
        assert compare_questions(
            question("Which format?", FORMATS), question(f"Which format, {word}?", FORMATS)
        ).difference


@pytest.mark.parametrize(
    "labels",
    [
        ("Approve", "Reject"),
        ("Confirm", "Cancel"),
        ("Proceed", "Stop"),
        ("Allow", "Deny"),
        ("Accept", "Skip"),
        ("Keep", "Delete"),
        ("Enable", "Disable"),
        ("Looks good", "Change"),
        ("Done", "Abort"),
        ("Wait", "Leave"),
        ("On", "Off"),
        ("Later", "Other"),
    ],
)
def test_options_that_any_question_can_have_do_not_identify_it(labels):
    assert compare_questions(
        question("What about logs?", labels), question("What about audit logs?", labels)
    ).difference


def test_a_bare_question_goes_by_its_header_and_options():
    pinned = question("Which one?", DATABASES, "Database")
    assert compare_questions(pinned, question("Which one?", DATABASES, "Cache")).difference
    assert compare_questions(pinned, question("Which one, please?", FORMATS, "Database")).difference


@pytest.mark.parametrize(
    ("label", "offered", "meant"),
    [
        ("Postgres", ["SQLite", "postgres (Recommended)"], "postgres (Recommended)"),
        ("Postgres", ["SQLite", "Postgres - recommended"], "Postgres - recommended"),
        ("Yes, keep the logs", ["Yes \u2014 keep logs.", "No"], "Yes \u2014 keep logs."),
        ("Read only", ["Read-only", "Write"], "Read-only"),
        ("Postgres", ["SQLite", "PostgreSQL (Recommended)"], None),
        ("Yes", ["Yes, force push", "No"], None),
        ("No", ["No, deploy to production instead", "Yes"], None),
        ("Yes, as a dry run", ["Yes", "No"], None),
        ("FTPS", ["FTP", "HTTP"], None),
        ("Read access", ["Read/write access", "None"], None),
        ("Postgres", ["Postgres (not recommended)", "SQLite"], None),
        ("Remove ./tmp", ["Remove /tmp", "Wait"], None),
        ("1.5", ["15", "1,5", "-1.5"], None),
        ("Main into dev", ["Dev into main", "Wait"], None),
        ("A) PDF", ["A) HTML", "B) PDF"], "B) PDF"),
        ("PDF", ["PDF document", "Markdown file"], None),
        ("Yes", ["Yes, delete them", "No, keep them"], None),
        ("Yes", ["Yes, always", "No"], None),
        ("Yes", ["Yes, and push", "No"], None),
        ("Yes", ["Yes, the logs", "Yes, the orders"], None),
        ("No", ["Notify everyone", "Skip"], None),
        ("No, keep the logs", ["No, delete the logs", "Yes"], None),
        ("No", ["No, overwrite it", "Yes"], None),
        ("Keep my changes", ["Keep your changes", "Wait"], None),
        ("Commit changes", ["Commit changes & push", "Wait"], None),
        ("Deploy", ["Deploy (dry run)", "Wait"], None),
        ("From main", ["To main", "Wait"], None),
        ("< 10", ["> 10", "Unsure"], None),
        ("👍", ["👎", "Unsure"], None),
        ("Push", ["Force push", "Wait"], None),
        ("React", ["React Native", "Vue"], None),
        ("Java", ["JavaScript", "Go"], None),
        ("C", ["C++", "Go"], None),
        ("Keep 7 days", ["Keep 30 days", "Drop"], None),
        ("Deploy plan A", ["Deploy plan B", "Wait"], None),
        ("Deploy to staging", ["Deploy to production", "Wait"], None),
        ("Send the mail", ["Don't send the mail", "Wait"], None),
    ],
)
def test_a_label_matches_only_one_that_says_no_more_and_no_less(label, offered, meant):
    assert counterpart(label, question("?", offered)) == meant


def test_an_option_that_is_gone_does_not_take_its_neighbours_place():
    assert counterpart("Run the tests", question("?", ["Run the tests quickly", "Skip"])) is None


nouns = st.lists(st.sampled_from(["cache", "order", "invoice", "branch", "photo", "queue"]), min_size=3, unique=True)


@given(nouns, st.sampled_from([(), YES_NO, DATABASES]))
def test_one_word_in_place_of_another_is_never_a_rewording(words, labels):
    one, other = (f"Which {' '.join(words[2:])} {word} do you want?" for word in words[:2])
    assert compare_questions(question(one, labels), question(other, labels)).difference
    assert not same_question(one, other)


def test_texts_alone_are_the_same_question_only_in_the_same_words():
    assert same_question("Should deleted orders be kept?", "I read the schema. Do you want to keep deleted orders?")
    assert not same_question("Run the tests?", "Delete all orders?")
