"""Rules by header and option, and pins."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.errors import UnansweredError, UsageError
from askgate.gates.types import Option, Pick, Question, QuestionGate
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Pin, Rule, rules_from_yaml
from askgate.harness.runs.pins import pin_rule
from askgate.support.yaml_nodes import parse_yaml

FORMATS = ("PDF", "Markdown")
PINNED, REWORDED = "Which format should the report use?", "What format would you like for the report?"
PIN = f"- {{pin: {{question: '{PINNED}', header: Format, options: [{{label: PDF, description: Prints}}, Markdown]}}, "


def rulebook(text, **options):
    return Rulebook(rules_from_yaml(parse_yaml(text, "rules.yaml")), **options)


def question(text, labels=FORMATS, header="Format"):
    return Question(text, header, tuple(map(Option, labels)))


def gate(*arguments, **options):
    return QuestionGate("g", (question(*arguments, **options),))


def chosen(rules, *arguments, **options):
    decision = rules.decide(gate(*arguments, **options))
    return decision and next(iter(decision.answer.joined().values()))


def test_all_conditions_of_a_rule_must_match():
    rules = rulebook("- {when_question: report, when_header: format, when_option: markdown, choose: {matches: ^p}}")
    assert chosen(rules, PINNED) == "PDF"
    assert chosen(rules, "Which one?") is chosen(rules, PINNED, header="") is chosen(rules, PINNED, ["PDF"]) is None


@pytest.mark.parametrize(("labels", "problem"), [(["PDF", "Print"], "matches 2"), (["HTML", "Text"], "matches 0")])
def test_a_label_pattern_must_match_exactly_one(labels, problem):
    with pytest.raises(UnansweredError, match=problem):
        chosen(rulebook("- {when_header: format, choose: {matches: ^p}}"), PINNED, labels)


@pytest.mark.parametrize("rule", ["{pin: {question: a}, when_header: b, choose: c}", "{when_option: a, decide: allow}"])
def test_keys_that_do_not_go_together_are_refused(rule):
    with pytest.raises(UsageError):
        rulebook(f"- {rule}")


def test_a_pin_answers_one_rewording_and_says_so():
    rules = rulebook(PIN + "choose: PDF}")
    decision = rules.decide(gate(REWORDED, ["Markdown", "PDF (Recommended)"]))
    assert decision.answer.joined() == {REWORDED: "PDF (Recommended)"}
    assert decision.reworded == {REWORDED: PINNED}
    assert chosen(rules, REWORDED) is None
    assert "already answered" in rules.explain_miss(gate(REWORDED))
    assert [rules.decide(gate(PINNED)).reworded for _ in range(2)] == [{}, {}]


@pytest.mark.parametrize("options", ["", ", options: ['Yes', 'No']"])
def test_a_pin_takes_no_label_that_only_begins_like_its_own(options):
    rules = rulebook(f"- {{pin: {{question: 'Push?'{options}}}, choose: 'Yes'}}")
    with pytest.raises(UnansweredError, match="not offered"):
        chosen(rules, "Push?", ["Yes, force push", "No"])


def test_a_pin_holds_when_its_question_has_another_place_in_the_interview():
    rules = rulebook("- {pin: {question: 'Question 2: Who reads it?', header: Question 2}, answer: Auditors}")
    assert chosen(rules, "Question 3: Who reads it?", (), "Question 3") == "Auditors"


def test_a_numbered_choice_follows_its_label_when_options_are_reordered():
    assert chosen(rulebook(PIN + "choose: 1}"), PINNED, FORMATS[::-1]) == "PDF"


def test_exact_pins_answer_no_rewording():
    rules = rulebook(PIN + "choose: PDF}", exact_pins=True)
    assert chosen(rules, REWORDED) is None
    assert "--exact-pins" in rules.explain_miss(gate(REWORDED))
    with pytest.raises(UnansweredError, match="not offered"):
        chosen(rules, PINNED, ["PDF document", "Markdown"])


def test_the_exact_pin_wins_and_two_as_close_do_not_answer():
    other = "- {pin: {question: 'Format of the report?', header: Format, options: [PDF, Markdown]}, choose: 2}"
    assert chosen(rulebook(f"{other}\n{PIN}choose: PDF}}"), PINNED) == "PDF"
    assert chosen(rulebook(f"{other}\n{PIN}choose: PDF}}"), REWORDED) is None


def test_a_pin_goes_to_the_closest_question_of_a_gate():
    both = QuestionGate("g", (question(REWORDED), question(PINNED)))
    assert rulebook(PIN + "choose: PDF}").decide(both).answer.joined() == {PINNED: "PDF"}


def test_a_miss_names_the_nearest_pin_and_the_difference():
    explained = rulebook(PIN + "choose: PDF}").explain_miss(gate("Which format should the invoice use?"))
    assert explained == f"The nearest pin is {PINNED!r}, but it lacks 'report' and it adds 'invoice'."


@pytest.mark.parametrize("rule", [PIN + "choose: PDF}", "- {when_question: format, choose: PDF}"])
def test_a_label_that_is_gone_is_an_error_or_a_hint_for_a_model(rule):
    gone, hints = gate(PINNED, ["Portable", "Markdown"]), {}
    with pytest.raises(UnansweredError, match="not offered"):
        rulebook(rule).decide(gone)
    assert (rulebook(rule).decide(gone, hints), hints) == (None, {PINNED: "PDF"})


def test_a_part_of_a_word_gives_a_warning():
    (warning,) = rulebook("- {when_question: format, choose: Mark}").decide(gate(PINNED)).warnings
    assert "'Mark' is only the beginning of a word in 'Markdown'" in warning


def test_a_pin_holds_in_another_workspace():
    old, new = (f"/runs/2026010{day}-120000-000-a-1f2e/work/a.txt" for day in "12")
    rules = Rulebook([pin_rule(question(f"Keep {old}?", [f"Keep {old}", "Drop"]), [Pick(f"Keep {old}")])])
    assert chosen(rules, f"Keep {new}?", ["Drop", f"Keep {new}"]) == f"Keep {new}"


@given(st.text("|.*?[]()^$ \n-aS", max_size=20))
def test_what_askgate_pins_answers_no_unrelated_question(text):
    rules = Rulebook([pin_rule(Question(text), [Pick("Yes", own_words=True)])])
    assert chosen(rules, "Shall I drop the orders table?", (), "") is None
    assert chosen(rules, text, (), "") == "Yes"


@pytest.mark.parametrize(
    ("answer", "entries", "is_given"),
    [
        ("2", "1. Merge it\n2. Discard it\n3. Keep the branch", False),
        ("The second one", "1. Merge it\n2. Discard it\n3. Keep the branch", False),
        ("2", "1. Merge it\n2. Keep the branch\n3. Discard it", True),
        ("Keep the branch", "1. Merge it\n2. Discard it\n3. Keep the branch", True),
    ],
)
def test_an_answer_by_number_needs_the_same_entry_there(answer, entries, is_given):
    pinned = Question("Which option?\n1. Merge it\n2. Keep the branch\n3. Discard it", "", ())
    rules = Rulebook([Rule(pin=Pin.of(pinned), answer=answer)])
    assert chosen(rules, f"Which option do you prefer?\n{entries}", (), header="") == (answer if is_given else None)


@pytest.mark.parametrize(
    ("label", "before", "now"),
    [("Option A", "Keep the old tables", "Rename the old tables"), ("Yes", "A normal push", "A force push")],
)
def test_a_label_that_now_stands_for_something_else_is_not_picked(label, before, now):
    def asked(description):
        return QuestionGate("g", (Question("Go on?", "", (Option(label, description), Option("Stop"))),))

    rules = [Rule(pin=Pin.of(asked(before).questions[0]), choose=label)]
    assert Rulebook(rules).decide(asked(f"{before}.")).answer.joined() == {"Go on?": label}
    with pytest.raises(UnansweredError, match="now stands for"):
        Rulebook(rules).decide(asked(now))


@pytest.mark.parametrize(
    "asked", ["Which tables to truncate?", "Which tables can wait?", "Which tables should we stop using?"]
)
def test_a_new_verb_makes_another_question(asked):
    rules = rulebook("- {pin: {question: 'Which tables?', header: Tables, options: [Orders, Prices]}, choose: Orders}")
    assert chosen(rules, asked, ["Orders", "Prices"], header="Tables") is None


@pytest.mark.parametrize(("pinned", "offered"), [("git branch -d", "git branch -D"), ("10 Mb", "10 MB")])
def test_case_counts_in_a_flag_and_a_unit(pinned, offered):
    with pytest.raises(UnansweredError, match="is not offered"):
        chosen(
            Rulebook([Rule(pin=Pin("Which?", options=[pinned, "Other"]), choose=pinned)]), "Which?", [offered, "Other"]
        )
