"""The plugin as users get it, through its entry point. These tests also run the examples."""

import os
import shutil
import subprocess

import pytest

from tests.kit import BIN, ROOT
from tests.kit.model import scripted_model, write_script
from tests.kit.runs import DONE, FORMAT, login, write_skill
from tests.kit.scenarios import write_scenario

pytestmark = [pytest.mark.agent, pytest.mark.slow]

USERS_TESTS = """
def test_scripted(askgate):
    decider = lambda request: {"answers": {"Which format?": "PDF"}}
    assert askgate.run_skill("report", "Go", decider=decider, model_script="model-script.yaml").passed

def test_scripted_eval(askgate):
    assert askgate.evaluate("real.scenario.yaml", model_script="model-script.yaml", answers={"format": "PDF"})

def test_real_eval(askgate):
    assert askgate.evaluate("real.scenario.yaml", runs=1)

def test_real(askgate):
    assert askgate.run_skill("report", "Go").passed
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(*arguments, env=None):
        command = [BIN / "pytest", "-q", "-ra", "--strict-markers", f"--basetemp={tmp_path}/.temp", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | (env or {}), capture_output=True, text=True
        ).stdout

    return run


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


def test_the_examples_pass_on_two_workers_and_their_cassettes_are_fresh(run_pytest, examples):
    assert "\n12 passed in" in run_pytest(examples, "-n", "2", "--askgate-strict")


def test_the_examples_rerun_until_a_script_breaks(run_pytest, examples):
    rerun = ("--askgate-rerun", "--askgate-allow-unsandboxed", "-k", "replay")
    assert "\n5 passed" in run_pytest(examples, *rerun)

    (examples / "expense-summary/skill/scripts/summarise.py").write_text("raise SystemExit('it broke')")
    frozen = run_pytest(examples / "expense-summary", "-k", "replay")
    assert "1 passed" in frozen and "the skill changed" in frozen
    broken = run_pytest(examples / "expense-summary", *rerun)
    assert "1 failed" in broken and "it broke" in broken


def test_a_failure_is_told_without_a_traceback(run_pytest, tmp_path):
    write_scenario(tmp_path, "wrong", checks=[{"transcript_contains": "Finished"}])
    (tmp_path / "typo.scenario.yaml").write_text("promt: Go")
    (tmp_path / "cut.cassette.json").write_text('{"version": 1,')
    write_scenario(tmp_path, "empty", checks=[{"transcript_matches": "Finished|"}])
    output = run_pytest()
    assert "cannot fail" in output
    assert "4 failed" in output and "pytest_plugin.py" not in output
    assert 'transcript_contains: Finished failed: the agent said "Done."' in output
    assert "typo.scenario.yaml:1: unknown key 'promt'" in output


def test_tokens_are_spent_only_when_asked_for(run_pytest, tmp_path):
    write_skill(tmp_path)
    write_script(tmp_path, [{"ask": FORMAT}, DONE])
    (tmp_path / "test_skill.py").write_text(USERS_TESTS)
    write_scenario(tmp_path, "real", None)
    write_scenario(tmp_path, "decided", on_unanswered="llm")
    write_scenario(tmp_path, "judged", checks=[{"semantic_matches": {"rubric": "It is done"}}])
    script = {"turns": [DONE], "side_calls": {"rubric": '{"verdicts": [{"met": true}]}'}}
    with scripted_model(script, tmp_path) as provider:
        assert "2 passed, 5 skipped" in run_pytest(env=login(provider))
        assert provider.requests == []
        assert "\n7 passed" in run_pytest("--askgate-live", env=login(provider))
        assert provider.calls == 3


def test_a_model_that_plays_the_user_or_a_mock_spends_tokens_too(run_pytest, tmp_path):
    for name, text in {"played": "---\ntype: agent\n---\nA hotel.", "fixed": "Booked."}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "book.md").write_text(text)
        write_scenario(tmp_path, name, session={"mcp": {"mocks": [{"from": name, "server": "hotel"}]}})
    write_scenario(tmp_path, "persona", user={"persona": "A planner"})
    write_scenario(tmp_path, "patterns", user={"knows": {"city": {"fact": "Oslo", "when": "city"}}})
    output = run_pytest("-rp")
    assert "2 passed, 2 skipped" in output and "PASSED fixed." in output and "PASSED patterns." in output


def test_the_copies_in_a_runs_folder_are_left_out(askgate, run_pytest, tmp_path):
    write_scenario(tmp_path / "suite", session={"folders": ["."]})
    write_scenario(tmp_path / "suite", "other")  # A run's own scenario is not copied.
    (tmp_path / "suite/test_own.py").write_text("def test_own(): pass")
    askgate("--run-dir", "runs", "run", "suite/one.scenario.yaml")
    assert list(tmp_path.glob("runs/*/work/suite/other.scenario.yaml"))
    assert "\n3 tests collected in" in run_pytest("--collect-only")
