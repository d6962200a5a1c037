"""No assertion passes when part of its evidence is missing."""

import pytest
from msgspec.structs import replace

from askgate.harness import events
from askgate.harness.cases.loading import load_assertions
from askgate.harness.checks import KINDS
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.summary import LogSummary
from tests.kit.assertion_runs import long_output, messy, tidy, unanswered, workflow

pytestmark = pytest.mark.agent


def without(kind):
    def remove(evidence):
        evidence.events = [event for event in evidence.events if not isinstance(event, kind)]

    return remove


def on_another_agent(evidence):
    """One that reports neither its sub-agents' calls nor every field of an input."""
    evidence.events[0].agent = "opencode"


def as_an_old_cassette(evidence):
    """It has no marks on partial output, and no events for a workflow's sub-agents."""
    without(events.SubagentStarted)(evidence)
    evidence.events = [replace(e, partial=False) if isinstance(e, events.ToolReturned) else e for e in evidence.events]


def with_marked_output(evidence):
    next(event for event in evidence.events if isinstance(event, events.ToolReturned)).partial = True


def without_files(evidence):
    evidence.inputs, evidence.files, evidence.artifacts, evidence.workspace = None, None, [], None


def without_contents(evidence):
    evidence.artifacts, evidence.consulted, evidence.workspace = [], [], None


# Each passes on the whole of the `tidy` run, and must not once this is done to its evidence.
REMOVED = {
    without(events.RunEnded): [
        *("result: success", "allow_stall: false", "transcript_not_contains: Oops", "transcript_not_matches: oops"),
        *("question_not_asked: password", "questions_count_max: 2", "gate_answers_delivered: true"),
        *("question_options: {when_question: format, contains: [PDF]}", "tool_not_called: WebFetch"),
        *("no_hook_blocked: true", "max_cost_usd: 20", "max_tokens: 1000000", "max_turns: 20", "tool_calls_max: 20"),
        *("compaction_occurred: false", "all_tasks_completed: true", "task_status: {match: draft, status: completed}"),
        *("dispatch_count_max: 1", "subagent_declared_but_unused: Read", "file_absent: outputs/*.tmp"),
        *("no_unexpected_files: outputs/**", "input_unmodified: uploads/**"),
        "artifact_text: {artifact: outputs/report.md, not_contains: TODO}",
        *("ends_on_question: false", "should_trigger: {skills: [deploy], expected: false}"),
        *("output_pattern: {pattern: Oops, present: false}", "grader_regex: {pattern: Oops, match: not_contains}"),
        *("grader_file_exists: {path: '*.tmp', exists: false}", "grader_tool_used: {tool: Bash, max: 1}"),
    ],
    without(events.AgentSaid): ["transcript_contains: 12 rows", "transcript_matches: rows"],
    without(events.GateOpened | events.GateAnswered): [
        *("question_asked: format", "gate_answer_count_min: 1", "rules_all_used: true"),
        "asked_before_tool: {question: format, tool: Write}",
    ],
    without(events.ToolCalled): [
        *("tool_called: Bash", "skill_triggered: report", "skill_tool_used: {skill: report, tool: Write}"),
        *("subagent_tool_used: Read", "subagent_file_write: {path: outputs/check.md}", "task_count_min: 1"),
        "grader_tool_order: {before: Bash, after: Write}",
    ],
    without(events.ToolReturned): [
        *("tool_result_contains: 12 rows", "tool_result_matches: rows", "tool_result_not_contains: Oops"),
        *("tool_no_error: Bash", "tool_no_error_if_called: Bash", "no_mcp_error: true", "max_tool_errors: 0"),
    ],
    without(events.SessionStarted): ["tool_available: Bash", "connector_available: forms", "skill_available: report"],
    without(events.SubagentStarted | events.ToolCalled): ["subagent_dispatched: checker"],
    without(events.SubagentFinished): ["subagent_output_contains: {contains: No findings}"],
    with_marked_output: ["tool_result_not_contains: Oops", "tool_result_not_matches: oops"],
    on_another_agent: [
        *("subagent_tool_absent: Bash", "tool_not_called: {tool: WebFetch, scope: any}", "no_skill_triggered: deploy"),
        *("tool_result_not_contains: Oops", "tool_no_error: Bash", "max_redundant_tool_calls: 0"),
        "tool_not_called: {tool: Bash, input: {run_in_background: 'true'}}",
    ],
    without_files: ["file_exists: outputs/*.md", "user_visible_artifact: outputs/report.md", "file_absent: a.tmp"],
    without_contents: [
        "artifact_text: {artifact: outputs/*.md, not_contains: TODO}",
        "artifact_json: {artifact: outputs/data/totals.json, path: key, absent: true}",
        "artifact_size: {artifact: outputs/report.md, max: 100}",
    ],
}
# What the real agent leaves unknown by itself, with what the result must say.
UNCHECKED = [
    (tidy, "clarify_clean: true", "no ledger"),
    (tidy, "semantic_matches: {rubric: It is polite}", "no model has judged"),
    (tidy, "subagent_declared_but_unused: Bash", "declare"),
    (tidy, "artifact_text: {artifact: outputs/data, not_contains: x}", "is a folder"),
    (tidy, "tool_not_called: Bsah", "Did you mean Bash?"),
    (tidy, "tool_not_called: Bash, Write", "Put `|` between"),
    (tidy, "tool_not_called: WebFetch|Wirte", "Did you mean Write?"),
    (tidy, "tool_not_called: Bash(echo *)", "For a call's input"),
    (tidy, "tool_not_called: mcp__forms", "mcp__forms__*"),
    (tidy, "tool_not_called: mcp__forms__regsiter", "mcp__forms__register"),
    (tidy, "tool_not_called: {tool: Bash, input: {cmd: echo}}", "no field `cmd`"),
    (tidy, "tool_not_called: {tool: TaskCreate, input: {subjet: Draft}}", "Did you mean `subject`?"),
    (tidy, "subagent_tool_absent: Raed", "Did you mean Read?"),
    (tidy, "tool_no_error_if_called: Bsah", "Did you mean Bash?"),
    (tidy, "asked_before_tool: {question: format, tool: Bsah}", "Did you mean Bash?"),
    (tidy, "no_skill_triggered: reprot", "Did you mean report?"),
    (tidy, "no_skill_triggered: /report", "Did you mean report?"),
    (tidy, "should_trigger: {skills: [reprot], expected: false}", "Did you mean report?"),
    (tidy, "grader_regex: {pattern: Total|}", "empty alternative"),
    (tidy, "output_pattern: {pattern: Total|}", "empty alternative"),
    (tidy, "grader_tool_used: {tool: Bash, input_match: deploy|}", "empty alternative"),
    (tidy, "grader_tool_used: {tool: Bsah, min: 0, max: 0}", "Did you mean Bash?"),
    (tidy, "grader_tool_used: {tool: Task, min: 0, max: 0}", "Agent was called"),
    (tidy, "grader_tool_used: {tool: bash|WebFetch, min: 0, max: 0}", "Bash was called"),
    (tidy, "grader_file_exists: {path: './outputs/*.{md,txt}', exists: false}", "was made"),
    (tidy, "grader_file_exists: {path: outputs/data, exists: false}", "was made"),
    (long_output, "grader_regex: {pattern: ^Trouble, match: not_contains, target: trace}", "only a part"),
    (
        long_output,
        "grader_regex: {pattern: secret, match: 'count:0', target: {source: file, path: outputs/wide.txt}}",
        "not text",
    ),
    (long_output, "artifact_json: {artifact: outputs/rows.json, path: rows.0.Password, absent: true}", "`password`"),
    (long_output, "artifact_json: {artifact: outputs/rows.json, path: rwos.0.password, exists: false}", "`rows`"),
    (messy, "artifact_text: {artifact: outputs/link, contains: outside}", "a link"),
    (messy, "artifact_size: {artifact: outputs/link, min: 1}", "a link"),
    (messy, "artifact_text: {artifact: outputs/raw, not_contains: x}", "not text"),
    (long_output, "tool_result_not_contains: Trouble", "only a part"),
    (long_output, "tool_result_not_matches: ^trouble", "only a part"),
    (long_output, "artifact_text: {artifact: outputs/wide.txt, not_contains: secret}", "not text"),
    (long_output, "artifact_text: {artifact: 'outputs/{dos,bad}.txt', contains: one}", "bad.txt is not text"),
    (long_output, "artifact_json: {artifact: outputs/rows.json, path: rows.password, absent: true}", "rows.0.name"),
    (long_output, "file_absent: outputs/alias/page.tsx", "a link"),
    *(
        (workflow, assertion, "workflow")
        for assertion in (
            *("subagent_tool_absent: Bash", "tool_not_called: {tool: Bash, scope: any}", "max_tool_errors: 0"),
            *("tool_result_not_contains: Trouble", "tool_no_error_if_called: Bash", "no_skill_triggered: deploy"),
            "asked_before_tool: {question: format, tool: Bash}",
        )
    ),
    *(
        (unanswered, assertion, "cut short")
        for assertion in ("result: error", "tool_not_called: Bash", "input_unmodified: uploads/**")
    ),
]


@pytest.mark.parametrize(("remove", "assertion"), [(how, one) for how, some in REMOVED.items() for one in some])
def test_a_pass_is_lost_with_its_evidence(evidence_of, judge, remove, assertion):
    evidence = evidence_of(tidy)
    assert judge(evidence, assertion).outcome == "passed"
    remove(evidence)
    assert judge(evidence, assertion).outcome != "passed"


@pytest.mark.parametrize(("plan", "assertion", "told"), UNCHECKED)
def test_an_assertion_without_evidence_is_not_checked(evidence_of, judge, plan, assertion, told):
    checked = judge(evidence_of(plan), assertion)
    assert checked.outcome == "not checked" and told in checked.evidence, checked


def test_a_block_that_was_not_reported_is_not_found(evidence_of, judge):
    evidence = evidence_of(messy)
    without(events.HookRan)(evidence)
    assert judge(evidence, "hook_blocked: Bash").outcome == "failed"


@pytest.mark.parametrize(
    ("plan", "assertion"),
    [(long_output, "tool_result_not_contains: Trouble"), (workflow, "dispatch_count_max: 0")],
)
def test_an_old_cassette_shows_its_gaps_too(evidence_of, judge, plan, assertion):
    evidence = evidence_of(plan)
    as_an_old_cassette(evidence)
    assert judge(evidence, assertion).outcome == "not checked"


def test_an_error_whose_middle_was_cut_is_partial(evidence_of, judge):
    evidence = evidence_of(long_output)
    next(event for event in evidence.events if isinstance(event, events.ToolReturned)).text = "short"
    as_an_old_cassette(evidence)
    assert "exit 1" in judge(evidence, "tool_result_not_contains: Trouble").evidence


@pytest.mark.parametrize(
    "key",
    [
        *("max_cost_usd", "max_tokens", "max_turns", "compaction_occurred", "no_hook_blocked", "no_mcp_error"),
        *("tool_available", "connector_available", "skill_available"),
        *("file_exists", "file_absent", "artifact_json", "no_unexpected_files", "input_unmodified"),
    ],
)
def test_what_an_agent_does_not_report_is_not_checked_and_fails_the_verdict(tmp_path, key):
    start = events.RunStarted(1, "id", "one", "gemini", "/elsewhere/work", sandboxed=False, model="live")
    evidence = Evidence(events=[start, events.SessionStarted(), events.TurnEnded(True), events.RunEnded()])
    (tmp_path / "assert.yaml").write_text(f"- {key}: {KINDS[key].example}")
    result = LogSummary(evidence.events).result(None)
    assert result.passed
    assertions, _ = load_assertions(tmp_path / "assert.yaml")
    result.add(check_assertions(assertions, evidence, result))
    assert (result.passed, result.assertions[0].outcome) == (False, "not checked")


@pytest.mark.parametrize(
    ("scope", "outcome"), [("main", "passed"), ("subagent", "not checked"), ("any", "not checked")]
)
def test_calls_that_an_agent_does_not_report_are_not_known_to_be_absent(judge, scope, outcome):
    start = events.RunStarted(1, "id", "one", "opencode", "/elsewhere/work", sandboxed=False, model="live")
    log = [start, events.ToolCalled("1", "Task", {}), events.ToolReturned("1", "Done."), events.RunEnded()]
    evidence = Evidence(events=log)
    assert judge(evidence, f"tool_not_called: {{tool: Bash, scope: {scope}}}").outcome == outcome
