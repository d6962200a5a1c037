import pytest

from askgate.harness.cases.lint import lint
from tests.kit import ROOT
from tests.kit.runs import write_skill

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
        (ASSERT + "tool_not_called: Bash(rm *)", "warning: a.yaml:4", "no tool Bash(rm *)"),
        (ASSERT + "transcript_not_matches: (sorry)?", "error: a.yaml:4", "cannot pass"),
        (ASSERT + "command: {run: make test || true}", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "command: {run: pytest | tee log.txt}", "error: a.yaml:4", "cannot fail"),
        (ASSERT + r"file_absent: outputs/.*\.tmp", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "file_absent: a.tmp, b.tmp", "error: a.yaml:4", "cannot fail"),
        (ASSERT + "grader_regex: {pattern: Total|}", "warning: a.yaml:4", "empty alternative"),
        (ASSERT + "output_pattern: {pattern: a||b}", "warning: a.yaml:4", "empty alternative"),
        (ASSERT + "grader_tool_used: {tool: Bash, min: 0}", "warning: a.yaml:4", "cannot fail"),
        (ASSERT + "grader_tool_used: {tool: Bash, max: 0}", "warning: a.yaml:4", "cannot pass"),
        (ASSERT + "grader_tool_order: {before: Read, after: {tool: Bsah}}", "warning: a.yaml:4", "no tool Bsah"),
        (ASSERT + "grader_file_exists: {path: ./a, exists: false}", "warning: a.yaml:4", "matches no file"),
        (ASSERT + "result: error", "error: a.yaml:4", "contradicts"),
        (ASSERT + "file_exists: a\n    file_absent: a", "error: a.yaml:5", "contradicts `file_exists: a`"),
        (ASSERT + "questions_count_max: 0\n  - question_asked: x", "error: a.yaml:4", "contradicts"),
        (ASSERT + "file_exist: a", "error: a.yaml:4", "file_exists"),
        (ASSERT + "tool_not_called: WebFech", "warning: a.yaml:4", "no tool WebFech"),
        (ASSERT + r"transcript_not_contains: \d+ errors", "warning: a.yaml:4", "that very text"),
        (ASSERT + r'question_not_asked: "\bkey"', "warning: a.yaml:4", "backspace"),
        (ASSERT + "result: success", "warning: a.yaml:4", "repeated"),
        (ASSERT + "ends_on_question: true\nends_on_question: true", "warning: a.yaml:5", "repeated"),
        (ASSERT + "gate_answers_delivered: true", "warning: a.yaml:2", "nothing is asked"),
        (ASSERT + "max_turns: 3\non_unanswered: first", "warning: a.yaml:5", "non-deterministic"),
        (ASSERT + "max_turns: 3\non_unanswered: prompt", "error: a.yaml", "prompt"),
        (ASSERT + "max_turns: 3\nsession: {uploads: [gone.csv]}", "error: a.yaml", "gone.csv does not exist"),
        (ASSERT + "max_turns: 3\nfidelity: container", "note: a.yaml", "fidelity"),
        ("", "warning: a.yaml:1", "nothing is asserted"),
        (RULE % "format", "error: a.yaml:5", "never be used"),
        (RULE % ".*", "error: a.yaml:5", "never be used"),
        (ASSERT + "max_turns: 3\nanswers: [{when_tool: Bsah, decide: deny}]", "warning: a.yaml:5", "no tool Bsah"),
        (
            ASSERT + "max_turns: 3\nanswers: [{when_tool: Bash, when_input: {cmd: rm}, decide: deny}]",
            "warning: a.yaml:5",
            "`cmd`",
        ),
    ],
)
def test_a_mistake_is_found_at_its_line(problems, text, start, told):
    (problem,) = problems(text)
    assert problem.startswith(f"{start}: ") and told in problem


@pytest.mark.parametrize(
    "text",
    [
        RULE % "format, nth: 1",
        RULE % "format|",
        ASSERT + "file_absent: outputs/*.tmp",
        ASSERT + "file_exists: outputs/*.md",
        ASSERT + "artifact_text: {artifact: '*.md', contains: a}",
        ASSERT + "no_skill_triggered: .*",
        ASSERT + "file_absent: '{a.tmp,b.tmp}'",
        ASSERT + "command: {run: git log | head -1, contains: Add}",
        ASSERT + "command: {run: test -f a && cat a | head}",
        ASSERT + """command: {run: "grep -q '|| true' Makefile"}""",
        ASSERT + r"grader_regex: {pattern: 'colou(r|)s\|'}",
        ASSERT + "question_asked: '| a | b |'",
        ASSERT + "tool_called: {tool: Bash, input: {command: 'make test || true'}}",
        ASSERT + "tool_not_called: {tool: 'Write|mcp__db__*', input: {sql: DROP}}",
        ASSERT + "tool_not_called: apply_patch\nagent: codex",
        ASSERT + "hook_blocked: PreToolUse:Bash",
        ASSERT + r"transcript_matches: '^Total: \$5$|^a [$^]b'",
        ASSERT + "artifact_json: {artifact: a.json, path: $schema, exists: false}",
        ASSERT + "transcript_matches: ^$",
        ASSERT + "tool_not_called: Task(Create|Update)",
        ASSERT + "tool_not_called: {tool: Bash, input: {command: rm}}\n  - tool_called: Bash",
    ],
)
def test_a_sound_scenario_has_no_problem(problems, text):
    assert problems(text) == []


TOOL_FIELDS = [
    *(f"{key}: %s" for key in ("tool_called", "tool_not_called", "tool_no_error", "tool_no_error_if_called")),
    *(f"{key}: %s" for key in ("tool_available", "hook_blocked", "subagent_tool_used", "subagent_tool_absent")),
    "subagent_declared_but_unused: %s",
    "tool_not_called: {tool: %s, scope: any}",
    "asked_before_tool: {question: a, tool: %s}",
    "skill_tool_used: {skill: a, tool: %s}",
    "subagent_file_write: {path: a, tool: %s}",
]
PATTERN_FIELDS = [
    *(f"{key}_matches: %s" for key in ("transcript", "transcript_not", "tool_result", "tool_result_not")),
    *(f"{key}: %s" for key in ("skill_available", "skill_triggered", "no_skill_triggered", "connector_available")),
    *(f"{key}: %s" for key in ("subagent_dispatched", "question_asked", "question_not_asked")),
    "artifact_text: {artifact: a, matches: %s}",
    "artifact_text: {artifact: a, not_matches: %s}",
    "command: {run: make, matches: %s}",
    "tool_called: {tool: Bash, input: {command: %s}}",
    "skill_tool_used: {skill: %s, tool: Bash}",
    "task_status: {match: %s, status: completed}",
    "subagent_output_contains: {match: %s, contains: a}",
    "question_options: {when_question: %s, contains: [a]}",
    "asked_before_tool: {question: %s, tool: Bash}",
]
PATH_FIELDS = [
    *(f"{key}: %s" for key in ("file_exists", "file_absent", "input_unmodified")),
    "no_unexpected_files: [a, %s]",
    "artifact_json: {artifact: %s}",
    "artifact_size: {artifact: %s, min: 1}",
    "semantic_matches: {rubric: a, files: [%s]}",
]
TEXT_FIELDS = ["tool_result_not_contains: %s", "artifact_text: {artifact: a, not_contains: [a, %s]}"]


@pytest.mark.parametrize(
    ("fields", "value", "severity", "told"),
    [
        (TOOL_FIELDS, "Bsah", "warning", "no tool Bsah"),
        (TOOL_FIELDS, "Bash, Write", "warning", "no tool Bash, Write"),
        (TOOL_FIELDS, "Bash Write", "warning", "no tool Bash Write"),
        (TOOL_FIELDS, "Read|Wirte", "warning", "no tool Wirte"),
        (TOOL_FIELDS, "^(Read | Write)$", "warning", "no tool Read "),
        (TOOL_FIELDS, "mcp__db", "warning", "no tool mcp__db"),
        (TOOL_FIELDS[:5], "Shell", "warning", "no tool Shell"),
        (["tool_not_called: {tool: 'Write|Edit', input: {%s: a}}"], "path", "warning", "no field `path`"),
        (PATTERN_FIELDS, "Total|", "error", "Total|"),
        (PATTERN_FIELDS, "|Total", "error", "|Total"),
        (PATTERN_FIELDS, "(a||b)", "error", "(a||b)"),
        (PATTERN_FIELDS, "/sorry/i", "warning", "slashes"),
        (PATTERN_FIELDS[:4], "costs $5", "warning", "middle of a line"),
        (PATTERN_FIELDS[:4], "Tea | 12", "warning", "as a choice"),
        (PATH_FIELDS, "output/a.md", "warning", "folder output"),
        (PATH_FIELDS, "outputs\\a.md", "warning", "that very name"),
        ([one for one in PATH_FIELDS if "absent" not in one], "a.tmp, b.tmp", "warning", "that very name"),
        (TEXT_FIELDS, "sorry|unable", "warning", "that very text"),
        (TEXT_FIELDS, "^Error", "warning", "that very text"),
        (["artifact_json: {artifact: a, path: %s, exists: false}"], "rows[0].password", "error", "cannot follow"),
        (["artifact_json: {artifact: a, path: %s, absent: true}"], "rows.*.password", "error", "cannot follow"),
        (["artifact_json: {artifact: a, path: %s, equals: 1}"], "$.total", "warning", "cannot follow"),
    ],
)
def test_a_mistake_is_named_in_every_field_of_its_type(problems, fields, value, severity, told):
    for field in fields:
        found = problems(ASSERT + field % f"'{value}'")
        assert found and found[0].startswith(f"{severity}: a.yaml:4: ") and told in found[0], field


def test_a_misspelt_skill_is_named(problems, tmp_path):
    write_skill(tmp_path, "deploy")
    scenario = "session: {skills: {local: [deploy]}}\nassert: [{no_skill_triggered: %s}]"
    assert "no skill matches depoly" in problems(scenario % "depoly")[0]
    assert problems(scenario % "deploy") == problems(scenario % "review") == []


def test_the_command_fails_on_errors_and_with_strict_on_warnings(askgate, tmp_path):
    (tmp_path / "vague.scenario.yaml").write_text("prompt: Go")
    (tmp_path / "broken.scenario.yaml").write_text("promt: Go")
    askgate("lint", ROOT / "examples", "--strict")
    askgate("lint", "vague.scenario.yaml")
    askgate("lint", "vague.scenario.yaml", "--strict", code=1)
    found = askgate("lint", ".", "--output-format=json", code=1).json["problems"]
    assert [problem["severity"] for problem in found] == ["error", "warning"]
