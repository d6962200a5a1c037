"""Eval suites on disk, and the two tools that run them."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import yaml

from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.suites.planning import EvalOptions, plan_eval
from askgate.llm.claude_binary import offline_environment
from tests.kit import CLAUDE
from tests.kit.runs import call

SKILL = "---\nname: report\ndescription: Writes a report.\n---\nRound every figure to pennies.\n"
LOAD = call("Skill", skill="shop:report")


def write_files(root, files):
    """A value that is no text is written as JSON, which is YAML too."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def write_shop(folder, files=None):
    """A plugin with the skill `report`."""
    own = {".claude-plugin/plugin.json": {"name": "shop"}, "skills/report/SKILL.md": SKILL}
    return write_files(folder / "shop", own | (files or {}))


def markdown(body="", **keys):
    return f"---\n{yaml.safe_dump(keys, allow_unicode=True, sort_keys=False) if keys else ''}---\n{body}\n"


def case_files(name, prompt="Write the report.", graders=None, **keys):
    """`graders` has each one's front matter by its name."""
    graders = {"done": {"type": "regex", "pattern": "Done"}} if graders is None else graders
    files = {f"evals/{name}/graders/{grader}.md": markdown(**front) for grader, front in graders.items()}
    return files | {f"evals/{name}/prompt.md": markdown(prompt, **keys)}


def loaded(path, **trust):
    cases, errors = load_suites([path], Trust(**trust))
    assert [error.message for error in errors] == []
    return cases


def load_error(path, **trust):
    (error,) = load_suites([path], Trust(**trust)).errors
    assert error.hint
    return error.message


def plan(path, **options):
    return plan_eval(EvalOptions(paths=[path], runs_root=options.pop("runs_root", path.parent / "runs"), **options))


def as_run(case):
    return case.on_snapshots(case.scenario.spec)[0]


def evaluate(askgate, *arguments, code=0, **options):
    return askgate("--run-dir", "runs", "eval", *arguments, "--output-format", "json", code=code, **options)


def judge_calls(model):
    return model.side_calls


def first_party_eval(plugin, model_url, *flags):
    """The result of the real `claude plugin eval`, which must never publish its report."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [CLAUDE, "plugin", "eval", plugin, "--no-publish", "--trust-plugin", "--output-dir", scratch]
        environment = offline_environment(Path(scratch, "home"), model_url) | {"PATH": os.environ["PATH"]}
        done = subprocess.run(
            [*command, *flags], env=environment, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        result = Path(scratch, "aggregate-result.json")
        assert result.exists(), done.stderr
        return json.loads(result.read_text())
