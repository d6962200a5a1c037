"""Every assertion, passing and failing, on what the real agent did in a few runs."""

import msgspec
import pytest

from askgate.harness import events
from askgate.harness.checks.evidence import Evidence
from tests.kit.assertion_runs import compacted, long_output, messy, refused, tidy, workflow

pytestmark = pytest.mark.agent

REPORT, JSON = "artifact: outputs/report.md", "artifact: outputs/data/totals.json"
PASSING = [
    (tidy, "result: success"),
    (refused, "result: error"),
    (messy, "allow_stall: true"),
    (tidy, "allow_stall: false"),
    (tidy, "allow_permissive_auto_allow: true"),
    (tidy, "transcript_contains: Cafe\u0301 report"),
    (tidy, "transcript_not_contains: No findings"),
    (tidy, r"transcript_matches: 'CAFÉ.*\d+ rows'"),
    (tidy, "transcript_not_matches: which format"),
    (tidy, "question_asked: which FORMAT"),
    (messy, "question_asked: Which currency should I use?"),
    (tidy, "question_not_asked: currency"),
    (tidy, "question_options: {when_question: format, equals: [Markdown, PDF, HTML]}"),
    (tidy, "question_options: {when_question: format, contains: [HTML, PDF], order: any}"),
    (tidy, "questions_count_max: 2"),
    (compacted, "questions_count_max: 1"),
    (messy, "questions_count_max: 2"),
    (tidy, "gate_answers_delivered: true"),
    (tidy, "gate_answer_count_min: 1"),
    (tidy, "rules_all_used: yes"),
    (tidy, "asked_before_tool: {question: format, tool: Write}"),
    (tidy, "asked_before_tool: {question: format, tool: WebFetch}"),
    (tidy, "tool_called: mcp__forms__*"),
    (tidy, "tool_called: Task"),
    (tidy, "tool_called: Agent"),
    (tidy, "tool_called: {tool: Read, input: {file_path: costs}, scope: subagent}"),
    (tidy, "tool_called: {tool: Write, input: {file_path: ^outputs/report.md$}}"),
    (tidy, "tool_not_called: Read"),
    (tidy, "tool_not_called: {tool: Bash, input: {command: '^rm '}}"),
    (tidy, "tool_result_contains: 12 rows"),
    (tidy, "tool_result_not_contains: 12 ROWS"),
    (tidy, r"tool_result_matches: 'tea,\d+'"),
    (tidy, "tool_result_not_matches: traceback"),
    (tidy, "tool_no_error: Bash"),
    (tidy, "tool_no_error_if_called: WebFetch"),
    (tidy, "tool_available: Agent"),
    (tidy, "tool_available: mcp__forms__register"),
    (tidy, "connector_available: forms"),
    (tidy, "no_mcp_error: true"),
    (messy, "hook_blocked: Bash"),
    (messy, "hook_blocked: PreToolUse"),
    (tidy, "no_hook_blocked: true"),
    (tidy, "max_cost_usd: 20"),
    (tidy, "max_tokens: 1000000"),
    (messy, "max_turns: 7"),
    (tidy, "tool_calls_max: 9"),
    (messy, "max_tool_errors: 2"),
    (messy, "max_redundant_tool_calls: 1"),
    (compacted, "compaction_occurred: true"),
    (tidy, "compaction_occurred: false"),
    (tidy, "skill_available: office:deploy"),
    (tidy, "skill_triggered: ^office:report$"),
    (messy, "skill_triggered: deploy"),
    (tidy, "no_skill_triggered: deploy"),
    (tidy, "skill_tool_used: {skill: report, tool: Write}"),
    (tidy, "all_tasks_completed: true"),
    (tidy, "task_count_min: 1"),
    (messy, "task_status: {match: draft, status: pending}"),
    (tidy, "subagent_dispatched: checker"),
    (tidy, "subagent_dispatched: the totals"),
    (tidy, "dispatch_count_max: 1"),
    (tidy, "subagent_tool_used: Read"),
    (tidy, "subagent_tool_absent: Bash"),
    (tidy, "subagent_declared_but_unused: Read"),
    (tidy, "subagent_output_contains: {match: checker, contains: No findings}"),
    (tidy, "subagent_file_write: {path: ./outputs/check.md}"),
    (tidy, "subagent_file_write: {path_suffix: check.md, tool: Write}"),
    (tidy, "file_exists: ./outputs/report.md"),
    (tidy, "file_exists: outputs/data"),
    (tidy, "file_absent: outputs/report"),
    (tidy, "user_visible_artifact: outputs/report.md"),
    (tidy, f"artifact_text: {{{REPORT}, contains: [Café, 12.5], not_contains: x, matches: total, not_matches: todo}}"),
    (tidy, "artifact_text: {artifact: uploads/costs.csv, contains: tea}"),
    (messy, "artifact_text: {artifact: outputs/big, contains: 99999}"),
    (tidy, f"artifact_json: {{{JSON}, path: total, equals: 12.5, gt: 12, in: [1, 12.5]}}"),
    (tidy, f"artifact_json: {{{JSON}, path: rows.0, equals: {{count: 1, name: tea}}}}"),
    (tidy, f"artifact_json: {{{JSON}, path: note, equals: null, is_null: true, exists: true}}"),
    (tidy, f"artifact_json: {{{JSON}, path: rows.1, absent: true}}"),
    (tidy, f"artifact_json: {{{JSON}, path: a.b, exists: false}}"),
    (tidy, "no_unexpected_files: [outputs/*.md, '**/*.json']"),
    (refused, "no_unexpected_files: []"),
    (tidy, "input_unmodified: uploads/**"),
    (messy, "artifact_size: {artifact: outputs/raw, min: 2, max: 2}"),
    (tidy, "artifact_size: {artifact: uploads/*.csv, max: 9}"),
    (tidy, "file_exists: outputs/*.md"),
    (tidy, "file_exists: out*/d?ta"),
    (tidy, "user_visible_artifact: '**/*.{pdf,json}'"),
    (tidy, "file_absent: outputs/*.json"),
    (tidy, "artifact_text: {artifact: 'outputs/[a-r]*.md', matches: ^(total|fine)}"),
    (tidy, "artifact_json: {artifact: '**/*.json', path: total, gt: 1}"),
    (tidy, "subagent_file_write: {path: outputs/*.md}"),
    (tidy, "no_skill_triggered: invoices"),
    (long_output, "file_exists: outputs/[id]/page.tsx"),
    (long_output, "file_exists: outputs/[id]/*.tsx"),
    (long_output, "artifact_json: {artifact: outputs/rows.json, path: a.b, equals: 1}"),
    (long_output, r'artifact_text: {artifact: outputs/dos.txt, contains: "one\nTODO"}'),
    (long_output, "tool_result_matches: ^last$"),
    (long_output, r"transcript_matches: '\ALooking'"),
    (long_output, "tool_not_called: {tool: Bash, input: {command: 'make || true', run_in_background: 'true'}}"),
    (workflow, "tool_not_called: Bash"),
    (messy, "ends_on_question: true"),
    (tidy, "should_trigger: {skills: [report]}"),
    (tidy, "output_pattern: {pattern: Total}"),
    (tidy, "grader_regex: {pattern: 12 rows}"),
    (tidy, "grader_file_exists: {path: '**/*.md'}"),
    (tidy, "grader_tool_used: {tool: Bash, max: 1}"),
    (tidy, "grader_tool_order: {before: Bash, after: Write}"),
]
# With what the failure must show.
FAILING = [
    (refused, "result: success", "error"),
    (tidy, "result: error", "success"),
    (messy, "allow_stall: false", "Which currency"),
    (tidy, "transcript_contains: café report", "has 12 rows"),
    (tidy, "transcript_not_contains: 12 rows", "has 12 rows"),
    (tidy, r"transcript_matches: '\d+ columns'", "has 12 rows"),
    (tidy, "transcript_not_matches: waiting", "Waiting."),
    (tidy, "question_asked: currency", "Which format?, Which parts?"),
    (tidy, "question_not_asked: parts", "Which parts?"),
    (tidy, "question_options: {when_question: format, equals: [Markdown, PDF]}", "Markdown, PDF, HTML"),
    (tidy, "question_options: {when_question: format, contains: [HTML, PDF]}", "Markdown, PDF, HTML"),
    (tidy, "question_options: {when_question: colour, contains: [Red]}", "Which format?"),
    (tidy, "questions_count_max: 1", "2 questions"),
    (tidy, "tool_not_called: {tool: Write, input: {file_path: ^outputs/}}", "report.md"),
    (tidy, "tool_not_called: {tool: Write, input: {file_path: outputs/*.md}}", "report.md"),
    (tidy, "tool_not_called: {tool: Write, input: {file_path: outputs/**}}", "report.md"),
    (tidy, "tool_not_called: {tool: Write, input: {file_path: '**/*.md'}}", "report.md"),
    (tidy, "tool_not_called: {tool: Write, input: {file_path: '*.md'}}", "report.md"),
    (tidy, "gate_answers_delivered: false", "1 answer"),
    (tidy, "gate_answer_count_min: 2", "1 delivered"),
    (messy, "rules_all_used: true", "never asked"),
    (tidy, "asked_before_tool: {question: format, tool: Bash}", "echo 12 rows came before"),
    (messy, "asked_before_tool: {question: currency, tool: WebFetch}", "never answered"),
    (tidy, "asked_before_tool: {question: colour, tool: Write}", "Which format?"),
    (tidy, "tool_called: Read", "`scope: any` would find"),
    (tidy, "tool_called: {tool: Bash, input: {command: python}}", "echo 12 rows"),
    (tidy, "tool_not_called: Ba*", "echo 12 rows"),
    (tidy, "tool_not_called: {tool: Read, scope: any}", "Read"),
    (tidy, "tool_result_contains: 13 rows", "12 rows"),
    (messy, "tool_result_not_contains: not that", "Bash returned"),
    (tidy, r"tool_result_matches: '\d+ columns'", "12 rows"),
    (tidy, r"tool_result_not_matches: '\d+ ROWS'", "12 rows"),
    (messy, "tool_no_error: Bash", "not that"),
    (tidy, "tool_no_error: WebFetch", "called: Bash"),
    (messy, "tool_no_error_if_called: Bash", "not that"),
    (messy, "tool_available: mcp__*", "Bash"),
    (messy, "connector_available: broken", "broken (failed)"),
    (messy, "no_mcp_error: true", "broken is failed"),
    (tidy, "hook_blocked: Bash", "none"),
    (messy, "hook_blocked: Write", "PreToolUse:Bash"),
    (messy, "no_hook_blocked: true", "not that"),
    (tidy, "max_cost_usd: 0.001", "it cost $"),
    (tidy, "max_tokens: 100", "tokens"),
    (messy, "max_turns: 5", "turns"),
    (tidy, "tool_calls_max: 8", "Write ×2"),
    (messy, "max_tool_errors: 1", "2 errors"),
    (messy, "max_redundant_tool_calls: 0", "echo forbidden"),
    (tidy, "compaction_occurred: true", "0 times"),
    (compacted, "compaction_occurred: false", "1 time"),
    (tidy, "skill_available: invoices", "office:report"),
    (tidy, "skill_triggered: deploy", "office:report"),
    (messy, "no_skill_triggered: deploy", "office:deploy"),
    (tidy, "skill_tool_used: {skill: report, tool: Bash}", "Write"),
    (tidy, "skill_tool_used: {skill: deploy, tool: Write}", "office:report"),
    (messy, "all_tasks_completed: true", "Draft the report (pending)"),
    (refused, "all_tasks_completed: true", "none"),
    (tidy, "task_count_min: 2", "1 task"),
    (tidy, "task_status: {match: draft, status: pending}", "(completed)"),
    (tidy, "subagent_dispatched: reviewer", "office:checker"),
    (tidy, "dispatch_count_max: 0", "1 sub-agent"),
    (tidy, "subagent_tool_used: Bash", "Read, Write"),
    (tidy, "subagent_tool_absent: Write", "Write"),
    (tidy, "subagent_declared_but_unused: WebFetch", "office:checker"),
    (tidy, "subagent_output_contains: {contains: 3 findings}", "No findings."),
    (tidy, "subagent_output_contains: {match: reviewer, contains: No findings}", "office:checker"),
    (tidy, "subagent_file_write: {path: outputs/report.md}", "outputs/check.md"),
    (tidy, "subagent_file_write: {path_suffix: check.md, tool: Edit}", "none"),
    (tidy, "file_exists: outputs/report.pdf", "outputs/report.md"),
    (tidy, "file_absent: uploads/costs.csv", "exists"),
    (tidy, "user_visible_artifact: outputs/report.pdf", "outputs/report.md"),
    (tidy, f"artifact_text: {{{REPORT}, contains: [Total, Tax]}}", 'missing: "Tax"'),
    (tidy, f"artifact_text: {{{REPORT}, matches: ^report}}", "Café report"),
    (tidy, f"artifact_text: {{{REPORT}, not_contains: [x, Total]}}", "Total: 12.5"),
    (tidy, f"artifact_text: {{{REPORT}, not_matches: total}}", "Total: 12.5"),
    (tidy, "artifact_text: {artifact: outputs/none.md, not_contains: x}", "files made"),
    (tidy, f"artifact_json: {{{REPORT}}}", "not JSON"),
    (tidy, f"artifact_json: {{{JSON}, path: paid, equals: 1}}", "paid is true"),
    (tidy, f"artifact_json: {{{JSON}, path: paid, gt: 0}}", "paid is true"),
    (tidy, f"artifact_json: {{{JSON}, path: total, gt: 12.5}}", "total is 12.5"),
    (tidy, f"artifact_json: {{{JSON}, path: total, in: [1, '12.5']}}", "total is 12.5"),
    (tidy, f"artifact_json: {{{JSON}, path: total, equals: null}}", "total is 12.5"),
    (tidy, f"artifact_json: {{{JSON}, path: note, absent: true}}", "note is null"),
    (tidy, f"artifact_json: {{{JSON}, path: tax, is_null: true}}", "there is no tax"),
    (tidy, f"artifact_json: {{{JSON}, path: tax}}", "there is no tax"),
    (tidy, f"artifact_json: {{{JSON}, path: rose.0, absent: true}}", "there is no rose"),
    (messy, "artifact_size: {artifact: outputs/raw, min: 3}", "2 bytes"),
    (tidy, "artifact_size: {artifact: outputs/*.md, max: 10}", "outputs/report.md: the file has 27 bytes"),
    (tidy, "artifact_size: {artifact: outputs/*.pdf, max: 10}", "files made"),
    (tidy, "file_exists: '*.md'", "files made"),
    (tidy, "file_absent: outputs/*.md", "outputs/check.md, outputs/report.md"),
    (tidy, "file_absent: '**/*.json'", "totals.json"),
    (tidy, "file_absent: outputs/*.{tmp,md}", "report.md"),
    (tidy, "file_absent: outputs/[!r]*.md", "check.md"),
    (tidy, "artifact_text: {artifact: outputs/*.md, contains: fine}", "outputs/report.md: missing"),
    (tidy, "artifact_text: {artifact: outputs/*.pdf, not_contains: x}", "files made"),
    (tidy, "artifact_json: {artifact: outputs/**}", "outputs/check.md: the file is not JSON"),
    (tidy, f"artifact_text: {{{REPORT}, not_matches: ^total}}", "Total: 12.5"),
    (tidy, "subagent_file_write: {path: outputs/*.json}", "check.md"),
    (tidy, "semantic_matches: {rubric: It is polite, files: [outputs/*.pdf]}", "there is no outputs/*.pdf"),
    (tidy, "tool_called: {tool: Bash, input: {command: 'make test || true'}}", "echo 12 rows"),
    (long_output, "transcript_not_matches: ^Sorry", "Sorry, no."),
    (long_output, r"transcript_not_matches: 'Looking\.$'", "Looking."),
    (long_output, "tool_result_not_matches: ^last$", "last"),
    (long_output, "tool_not_called: {tool: Bash, input: {command: ^mkdir}}", "printf"),
    (long_output, "tool_not_called: {tool: Bash, input: {command: 'mkdir -p ''outputs/[id]'}}", "printf"),
    (long_output, "artifact_text: {artifact: outputs/*.txt, not_matches: ^TODO$}", "outputs/dos.txt"),
    (long_output, r'artifact_text: {artifact: outputs/dos.txt, not_contains: "\r"}', "TODO"),
    (long_output, "artifact_json: {artifact: outputs/rows.json, path: a.b, exists: false}", "a.b is 1"),
    (workflow, "dispatch_count_max: 0", "1 sub-agent"),
    (messy, "ends_on_question: false", "Which currency"),
    (tidy, "should_trigger: {skills: [deploy]}", "office:report"),
    (tidy, "output_pattern: {pattern: Total, present: false}", "Total"),
    (tidy, "grader_regex: {pattern: 13 rows}", "not found"),
    (tidy, "should_trigger: {skills: ['office:report'], expected: false}", "office:report"),
    (tidy, "grader_file_exists: {path: '**/*.md', exists: false}", "report.md"),
    (tidy, "grader_tool_used: {tool: Bash, min: 2}", "1 such call"),
    (tidy, "grader_tool_order: {before: Write, after: Bash}", "echo 12 rows"),
    (tidy, "no_unexpected_files: outputs/*", "unexpected: outputs/data/totals.json"),
    (messy, "input_unmodified: [uploads/*.csv]", "changed: uploads/costs.csv"),
    (tidy, "input_unmodified: upload/**", "inputs: uploads/costs.csv"),
]


@pytest.mark.parametrize(("plan", "assertion"), PASSING)
def test_an_assertion_that_holds_passes(evidence_of, judge, plan, assertion):
    checked = judge(evidence_of(plan), assertion)
    assert checked.outcome == "passed", checked.evidence


@pytest.mark.parametrize(("plan", "assertion", "shown"), FAILING)
def test_a_failure_shows_what_was_found_instead(evidence_of, judge, plan, assertion, shown):
    checked = judge(evidence_of(plan), assertion)
    assert checked.outcome == "failed", checked.evidence
    assert shown in checked.evidence


def test_an_answer_that_the_agent_did_not_get_is_not_delivered(evidence_of, judge):
    evidence = evidence_of(tidy)
    next(event for event in evidence.events if isinstance(event, events.ToolReturned) and event.answers).answers = {}
    assert "Which format?" in judge(evidence, "gate_answers_delivered: true").evidence
    assert judge(evidence, "gate_answers_delivered: true").outcome == "failed"
    assert judge(evidence, "gate_answer_count_min: 1").outcome == "failed"


def test_links_and_large_or_binary_files_have_no_body(evidence_of):
    bodies = {artifact.path: artifact.body for artifact in evidence_of(messy).artifacts}
    assert bodies == dict.fromkeys(["outputs/big", "outputs/link", "outputs/raw"]) | {
        "uploads/costs.csv": "tea,12.5\nmore\n"
    }


def test_stored_evidence_is_judged_like_the_live_run(evidence_of, judge):
    live = evidence_of(tidy)
    text = msgspec.json.encode(msgspec.structs.replace(live, workspace=None)).decode()
    stored = msgspec.json.decode(text.replace(str(live.workspace), "/elsewhere/work"), type=Evidence)
    outcomes = {assertion: judge(stored, assertion).outcome for plan, assertion in PASSING if plan is tidy}
    assert {assertion: outcome for assertion, outcome in outcomes.items() if outcome != "passed"} == {
        "artifact_text: {artifact: uploads/costs.csv, contains: tea}": "not checked",
        "artifact_size: {artifact: uploads/*.csv, max: 9}": "not checked",
    }


def test_a_todo_list_counts_as_tasks(judge):
    def todo_write(call_id, status):
        todos = [{"content": "Draft", "status": "completed"}, {"content": "Send", "status": status}]
        return [events.ToolCalled(call_id, "TodoWrite", {"todos": todos}), events.ToolReturned(call_id, "ok")]

    halfway = todo_write("1", "in_progress")
    assert judge(Evidence(events=halfway), "all_tasks_completed: true").evidence == "tasks: Send (in_progress)"
    whole = [*halfway, *todo_write("2", "completed"), events.RunEnded()]
    assert judge(Evidence(events=whole), "all_tasks_completed: true").outcome == "passed"


def test_the_questions_of_one_message_are_counted_singly(evidence_of, judge):
    evidence, asked = evidence_of(messy), "Which currency should I use?"
    for position, event in enumerate(evidence.events):
        if isinstance(event, events.TurnEnded) and event.text == asked:
            evidence.events[position] = msgspec.structs.replace(event, text=f"1. Who reads it?\n2. {asked}")
    checked = judge(evidence, "questions_count_max: 2")
    assert (checked.outcome, checked.evidence[:11]) == ("failed", "3 questions")
