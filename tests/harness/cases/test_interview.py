"""The simulated user that `scaffold` makes of an interview."""

import pytest

from askgate.harness.cases.interview import Exchange, interview_in
from askgate.harness.deciders.user_items import facts_matching

PROMPT = "Set up the order archive."
KNOWN = [
    Exchange("How long must orders be kept?", "Seven years"),
    Exchange("Which region should hold the data?", "The EU"),
    Exchange("Who needs to read old orders?", "The accountant"),
    Exchange("Should the archive be searchable?", "Yes"),
]


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        *((question, [reply]) for question, reply in KNOWN),
        ("How long should we keep them?", ["Seven years"]),
        ("What region do you prefer?", ["The EU"]),
        ("Who reads them?", ["The accountant"]),
        ("Do you need a logo?", []),
        ("Which database holds it?", []),
        ("Is a long title fine?", []),
        ("Who pays?", []),
        ("Should the manual be searchable?", []),
    ],
)
def test_one_shared_word_draws_out_no_fact(question, replies):
    user = interview_in(KNOWN, PROMPT).user
    assert [user.texts[name].rpartition("? ")[2] for name in facts_matching(user, question)] == replies


@pytest.mark.parametrize(
    ("question", "reply", "facts"),
    [
        ("Which format?\n\nMy recommendation: plain CSV.", "Yes", ["Which format? plain CSV."]),
        ("Which format?\nA) PDF\nB) CSV\n\nI recommend B, as it is small.", "Go with that", ["Which format? CSV"]),
        ("Is it public?\n\n**Recommended:** no.", "Agreed", ["Is it public? no."]),
        (
            "1. Which font?\n   I suggest Arial.\n2. Which size?\n   I suggest 12pt.",
            "1. ok 2. agreed",
            ["Which font? Arial.", "Which size? 12pt."],
        ),
        ("Which format?", "Whatever you recommend", []),
        ("What happens to the snapshots?", "Delete them", []),
        ("What happens to the snapshots?\n\nI recommend wiping them.", "Agreed", []),
        ("I'll empty the orders table. Shall I proceed?", "Yes", []),
    ],
)
def test_accepted_advice_keeps_its_value_and_consent_stays_a_pin(question, reply, facts):
    user, covered = interview_in([*KNOWN, exchange := Exchange(question, reply)], PROMPT)
    assert (list(user.texts.values())[len(KNOWN) :], exchange in covered) == (facts, bool(facts))
