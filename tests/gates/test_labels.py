import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.gates.labels import InvalidReply, fold, match_label, prefix_warning

label_lists = st.lists(st.text(min_size=1), min_size=1, max_size=5, unique=True)


@pytest.mark.parametrize(
    ("value", "labels", "meant"),
    [
        ("pdf", ["PDF", "pdf"], "pdf"),
        (" pdf ", ["PDF", "HTML"], "PDF"),
        ("cafe\u0301", ["Café", "Tea"], "Café"),
        ("2", ["2", "1"], "2"),
        ("2", ["A", "B"], "B"),
        (1, ["2", "1"], "2"),
        ("Approve", ["Wait", "Approve (Recommended)"], "Approve (Recommended)"),
        ("recommended", ["Wait", "Approve (Recommended)"], "Approve (Recommended)"),
    ],
)
def test_the_order_of_matching(value, labels, meant):
    assert match_label(value, labels) == meant


@pytest.mark.parametrize(("value", "meant"), [("first", "Markdown"), ("ht", "HTML")])
def test_shorthand_is_only_for_those_who_type(value, meant):
    assert match_label(value, ["Markdown", "HTML"], shorthand=True) == meant
    with pytest.raises(InvalidReply):
        match_label(value, ["Markdown", "HTML"])


@pytest.mark.parametrize("value", ["Pdf", "P", "", " ", "0", "4", 0, -1, 4, "recommended"])
def test_a_tie_or_a_miss_is_invalid(value):
    with pytest.raises(InvalidReply):
        match_label(value, ["PDF", "pdf", "Print"], shorthand=True)


@pytest.mark.slow
@given(label_lists, st.booleans())
def test_every_label_and_index_names_itself(labels, shorthand):
    for index, label in enumerate(labels, 1):
        assert match_label(label, labels, shorthand=shorthand) == label == match_label(index, labels)


@given(st.text() | st.integers(), label_lists, st.booleans())
def test_only_an_offered_label_ever_comes_back(value, labels, shorthand):
    try:
        assert match_label(value, labels, shorthand=shorthand) in labels
    except InvalidReply as error:
        assert "The options are" in error.hint


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4, unique_by=fold), st.sampled_from(["NFC", "NFD"]))
def test_unicode_form_does_not_matter(labels, form):
    assert [match_label(unicodedata.normalize(form, label), labels) for label in labels] == labels


@pytest.mark.parametrize(
    ("value", "labels"),
    [
        ("No", ["Notify everyone", "Skip"]),
        ("n", ["Notify everyone", "Skip"]),
        ("No", ["No-op", "Skip"]),
        ("Do", ["Do not delete", "Delete"]),
        ("Keep (Recommended)", ["Keep all", "Drop"]),
        ("2", ["Two weeks", "One week"]),
        ("Six", ["Sixteen", "Later"]),
        ("5", ["Five days", "b", "c", "d", "e"]),
        ("3", ["Python 3.12", "Python 2.7", "Go"]),
        ("all", ["Allow", "Deny"]),
        ("Do", ["Don't", "Later"]),
        ("Should", ["Shouldn't run", "Later"]),
        ("Delete no", ["Delete notes", "Later"]),
        ("Node 1", ["Node 18", "Deno"]),
        ("5", ["5.1", "50 rows"]),
        ("2", ["1 week", "4 weeks", "2 weeks"]),
        ("2", ["Python 2", "Python 3"]),
        ("first", ["Last name", "First name"]),
        ("recommended", ["Recommended settings", "Custom (Recommended)"]),
    ],
)
def test_a_choice_that_may_mean_something_else_is_refused(value, labels):
    with pytest.raises(InvalidReply):
        match_label(value, labels, shorthand=True)


@pytest.mark.parametrize(
    ("value", "labels", "meant", "warns"),
    [
        ("Mark", ["PDF", "Markdown"], "Markdown", True),
        ("No", ["Notify everyone", "No, thanks"], "No, thanks", False),
        ("y", ["Yes", "No"], "Yes", True),
        ("2", ["1 week", "2 weeks"], "2 weeks", False),
        ("4", ["1 week", "4 weeks"], "4 weeks", False),
        (2, ["1 week", "4 weeks", "2 weeks"], "4 weeks", False),
        ("Keep (Recommended)", ["Keep", "Keep all"], "Keep", False),
    ],
)
def test_a_clear_choice_is_taken(value, labels, meant, warns):
    assert match_label(value, labels, shorthand=True) == meant
    assert bool(prefix_warning(value, meant)) == warns


@given(st.sampled_from(["yes", "no", "all", "none", "on", "7", "12"]), st.text("abc019", min_size=1))
def test_a_short_answer_never_picks_a_longer_word(word, rest):
    with pytest.raises(InvalidReply):
        match_label(word, [word + rest, "Other"], shorthand=True)
