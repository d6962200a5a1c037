"""Eval suites, each as one document that maps a file's name to its content. Markdown is `[front matter, body]`."""

_GRADERS = [
    {"type": "regex", "name": "a", "pattern": "Done", "flags": "i", "match": "count:2", "weight": 2, "target": "trace"},
    {"type": "tool_used", "name": "b", "tool": "Skill", "input_match": "report", "min": 1, "max": 2, "arm": "both"},
    {"type": "tool_order", "name": "c", "before": "Read", "after": {"tool": "Write", "input_match": "a"}},
    {"type": "file_exists", "name": "d", "path": "*.md", "exists": False},
    {"type": "llm", "name": "e", "criteria": "It is short.", "focus": {"source": "file", "path": "a.md"}},
    {"type": "baseline", "name": "f", "criteria": "No worse.", "baseline_file": "prompt.md"},
]
_OWN_KEYS = {
    "answers": [{"when_question": "format", "choose": "PDF"}],
    "follow_ups": ["Shorter."],
    "assert": [{"file_exists": "a.md"}],
}
_EXECUTION = {"model": "m", "max_turns": 5, "timeout_seconds": 9, "allowed_tools": ["Read"], "env": {"EVAL_A": "1"}}
_CONTEXT = {"scaffold_script": "prompt.md", "history_file": "prompt.md", "add_dirs": ["graders"]}
_PLUGIN = {
    ".claude-plugin/plugin.json": {"name": "shop", "experimental": {"evals": "evals"}, "mcpServers": {"db": {}}},
    "skills/report/SKILL.md": [{"name": "report", "description": "Writes a report."}, "Round it."],
}
_CHECKS = ["It is short.", {"text": "It is kind."}, {"type": "not_contains", "value": "$"}]
_PATTERN = {"type": "regex", "pattern": "(?i)a", "flags": "m"}

SUITES = [
    _PLUGIN
    | {
        "evals/a/prompt.md": [_EXECUTION | {"tags": ["t"], "runs": 2, "plugins": ["../.."]}, "Write it."],
        "evals/a/graders/g.md": [{"type": "regex"}, "Done"],
        "evals/a/askgate.yaml": _OWN_KEYS,
        "evals/mocks/db/get.md": [{"expect": {"id": "string", "n": [1, 2], "a.b": "/^x/i"}}, "row {{input.id}}"],
    },
    _PLUGIN
    | {
        "evals/a/prompt.md": [{}, "Write it."],
        "evals/a/graders/g.md": [{"type": "llm"}, "It is kind."],
        "evals/a/case.yaml": {
            "schema_version": "1.1",
            "name": "a",
            "execution": _EXECUTION,
            "context": _CONTEXT,
            "graders": _GRADERS,
        },
    },
    _PLUGIN
    | {
        "skills/report/evals/evals.json": {
            "skill_name": "report",
            "evals": [
                {"id": 1, "prompt": "Go.", "expected_output": "A report.", "files": ["SKILL.md"], "askgate": _OWN_KEYS},
                {"name": "b", "prompt": "Go.", "assertions": [*_CHECKS, _PATTERN], "must_not": "Guess.", "tags": ["t"]},
            ],
        },
        "skills/report/evals/triggers.json": [
            {"query": "A report, please.", "should_trigger": True},
            {"query": "A poem.", "should_trigger": False},
        ],
    },
]
SUITE_FILES = {name for suite in SUITES for name in suite}
