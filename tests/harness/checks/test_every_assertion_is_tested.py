"""A new assertion fails these tests until it has tests of its own."""

from pathlib import Path

import pytest

from askgate.harness.checks import KINDS
from tests.harness.checks.test_assertions import FAILING, PASSING
from tests.harness.checks.test_missing_evidence import REMOVED, UNCHECKED

ASSERTING_NOTHING = {"allow_permissive_auto_allow"}
ROWS = {
    "passes": ("PASSING in test_assertions.py", [row[1] for row in PASSING]),
    "fails": ("FAILING in test_assertions.py", [row[1] for row in FAILING]),
    "lacks evidence": (
        "REMOVED or UNCHECKED in test_missing_evidence.py",
        [*(one for some in REMOVED.values() for one in some), *(row[1] for row in UNCHECKED)],
    ),
}
# Where a row will not do: the name of a test in this folder.
OWN_TESTS = {
    **{
        (key, case): name
        for key in ("facts_asked", "ask_f1_min")
        for case, name in {
            "passes": "test_an_agent_that_asks_for_each_required_fact_passes",
            "fails": "test_an_agent_that_guesses_a_fact_fails",
            "lacks evidence": "test_no_score_holds_without_a_user_or_for_answers_that_never_arrived",
        }.items()
    },
    **{("facts_used", case): "test_a_fact_is_used_only_if_a_judge_found_so" for case in ROWS},
    **{("wasted_questions_max", case): "test_a_question_that_draws_out_no_new_fact_is_wasted" for case in ROWS},
    ("semantic_matches", "passes"): "test_a_run_passes_or_fails_by_the_judges_verdicts",
    ("clarify_clean", "passes"): "test_a_marker_that_was_asked_and_answered_passes_with_its_source",
    ("clarify_clean", "fails"): "test_a_marker_left_open_or_answered_by_the_agent_itself_fails",
    **{("command", case): "test_the_exit_code_and_the_output_decide" for case in ROWS},
    **{
        (key, case): "test_a_grader_goes_by_its_judge_and_without_one_passes_nothing"
        for key in ("grader_llm", "grader_baseline", "expectation")
        for case in ROWS
    },
    ("hook_blocked", "lacks evidence"): "test_a_block_that_was_not_reported_is_not_found",
}
SOURCE = "".join(file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("test_*.py"))


@pytest.mark.parametrize("case", ROWS)
@pytest.mark.parametrize("key", sorted(KINDS.keys() - ASSERTING_NOTHING))
def test_an_assertion_has_a_test_in_which_it(key, case):
    table, rows = ROWS[case]
    if name := OWN_TESTS.get((key, case)):
        assert f"def {name}(" in SOURCE, f"OWN_TESTS names {name}, and this folder has no such test."
    else:
        assert any(row.startswith(f"{key}:") for row in rows), (
            f"`{key}` needs a test in which it {case}. Add a row to {table}, "
            f"or write a test in this folder and name it in OWN_TESTS under {(key, case)}."
        )
