import pytest

from askgate.harness.scenarios.lint import lint
from tests.kit import ROOT

ASSERT = "assert:\n  - result: success\n  - "
RULE = (
    "assert: [{result: success}]\nanswers:\n  - {when_question: %s, choose: A}\n  - {when_question: format, choose: B}"
)


@pytest.fixture
def problems(tmp_path):
    def of(text):
        (tmp_path / "a.yaml").write_text(f"prompt: Go\n{text}\n")
        return [f"{one.severity}: {one.message.removeprefix(f'{tmp_path}/')}" for one in lint(tmp_path / "a.yaml")]

    return of


@pytest.mark.parametrize(
    ("text", "start", "told"),
    [
        (ASSERT + "transcript_matches: done|", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "tool_result_matches: .*", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "task_count_min: 0", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "rules_all_used: true", "error: a.yaml:4", "no rules"),
        (ASSERT + "no_unexpected_files: [a, '**']", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "file_absent: outputs/*.tmp", "error: a.yaml:4", "not a glob"),
        (ASSERT + "file_exists: outputs/*.md", "error: a.yaml:4", "not a glob"),
        (ASSERT + "artifact_text: {artifact: '*.md', contains: a}", "error: a.yaml:4", "not a glob"),
        (ASSERT + "tool_not_called: Bash(rm *)", "warning: a.yaml:4", "no tool Bash(rm *)"),
        (ASSERT + "transcript_not_matches: (sorry)?", "error: a.yaml:4", "cannot pass"),
        (ASSERT + "result: error", "error: a.yaml:4", "contradicts"),
        (ASSERT + "file_exists: a\n    file_absent: a", "error: a.yaml:5", "contradicts `file_exists: a`"),
        (ASSERT + "questions_count_max: 0\n  - question_asked: x", "error: a.yaml:4", "contradicts"),
        (ASSERT + "file_exist: a", "error: a.yaml:4", "file_exists"),
        (ASSERT + "tool_not_called: WebFech", "warning: a.yaml:4", "no tool WebFech"),
        (ASSERT + r"transcript_not_contains: \d+ errors", "warning: a.yaml:4", "that very text"),
        (ASSERT + r'question_not_asked: "\bkey"', "warning: a.yaml:4", "backspace"),
        (ASSERT + "result: success", "warning: a.yaml:4", "repeated"),
        (ASSERT + "gate_answers_delivered: true", "warning: a.yaml:2", "nothing is asked"),
        (ASSERT + "max_turns: 3\non_unanswered: first", "warning: a.yaml:5", "non-deterministic"),
        (ASSERT + "max_turns: 3\non_unanswered: prompt", "error: a.yaml", "prompt"),
        (ASSERT + "max_turns: 3\nsession: {uploads: [gone.csv]}", "error: a.yaml", "gone.csv does not exist"),
        (ASSERT + "max_turns: 3\nfidelity: container", "note: a.yaml", "fidelity"),
        ("", "warning: a.yaml:1", "nothing is asserted"),
        (RULE % "format", "error: a.yaml:5", "never be used"),
        (RULE % ".*", "error: a.yaml:5", "never be used"),
    ],
)
def test_a_mistake_is_found_at_its_line(problems, text, start, told):
    (problem,) = problems(text)
    assert problem.startswith(f"{start}: ") and told in problem


@pytest.mark.parametrize(
    "text",
    [
        RULE % "format, nth: 1",
        ASSERT + "transcript_matches: ^$",
        ASSERT + "tool_not_called: Task(Create|Update)",
        ASSERT + "tool_not_called: {tool: Bash, input: {command: rm}}\n  - tool_called: Bash",
    ],
)
def test_a_sound_scenario_has_no_problem(problems, text):
    assert problems(text) == []


def test_the_command_fails_on_errors_and_with_strict_on_warnings(askgate, tmp_path):
    (tmp_path / "vague.scenario.yaml").write_text("prompt: Go")
    (tmp_path / "broken.scenario.yaml").write_text("promt: Go")
    askgate("lint", ROOT / "examples", "--strict")
    askgate("lint", "vague.scenario.yaml")
    askgate("lint", "vague.scenario.yaml", "--strict", code=1)
    found = askgate("lint", ".", "--output-format=json", code=1).json["problems"]
    assert [problem["severity"] for problem in found] == ["error", "warning"]
