"""`askgate eval` beside `claude plugin eval`, and on a large suite."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.kit import ASKGATE, Figure, run, scratch, seconds_and_peak_mb
from tests.kit.model import WatchedModel, scripted_model
from tests.kit.runs import call, login
from tests.kit.suites import LOAD, SKILL, case_files, first_party_eval, judge_calls, write_files, write_shop

CASES, RUNS, JOBS = 10, 3, 2
LEAST_CACHED = 16_000  # In characters. A prefix of fewer than about 4,000 tokens may not be cached.
GRADERS = {
    "skill": {"type": "tool_used", "tool": "Skill"},
    "file": {"type": "file_exists", "path": "*.md"},
    "total": {"type": "regex", "pattern": r"Total: \d+"},
    "judge": {"type": "llm", "criteria": "Gives the total."},
}
SCRIPT = {
    "turns": [LOAD, call("Write", file_path="report.md", content="42"), {"say": "Total: 42"}],
    "side_calls": {"Gives the total.": "PASS"},
}


def measure() -> Iterator[Figure]:
    yield from _beside_the_first_party_tool()
    yield _dry_run()


def _beside_the_first_party_tool() -> Iterator[Figure]:
    with scratch() as folder, scripted_model(SCRIPT, folder) as model:
        files = {path: text for n in range(CASES) for path, text in case_files(f"case-{n}", graders=GRADERS).items()}
        plugin, flags = write_shop(folder, files), ["--runs", str(RUNS), "-j", str(JOBS)]
        with_shell = _their_seconds(plugin, model.url, *flags, "--allow-tools", "Write", "Bash")
        their_calls, theirs = _votes(model), list(model.requests)
        start = time.perf_counter()
        run(ASKGATE, "eval", plugin, *flags, env=os.environ | login(model))
        seconds, calls = time.perf_counter() - start, _votes(model) - their_calls
        ours = model.requests[len(theirs) :]
        without_shell = _their_seconds(plugin, model.url, *flags, "--allow-tools", "Write")
    name, other = f"An eval of {CASES} cases, {RUNS} runs each", "`claude plugin eval`"
    # askgate always offers a sandboxed shell. The other tool starts the sandbox only if it is told to offer one.
    why = "(askgate's judge goes through Claude Code, and each tool is timed only once)"
    yield Figure(name, seconds, "s", with_shell, with_shell, f"{other} with a shell", why)
    why = "(askgate always starts the sandbox, and its judge goes through Claude Code)"
    yield Figure("The same eval", seconds, "s", without_shell, without_shell, f"{other} without a shell", why)
    yield Figure("Its judge calls, when the votes agree", calls, "calls", 0.7 * their_calls, their_calls, other)
    for name, wanted in (("Its paid input, for the agent", _is_agents), ("Its paid input, for all models", bool)):
        own, limit = (_paid_input_kb(list(filter(wanted, requests))) for requests in (ours, theirs))
        yield Figure(name, own, "kB", limit, limit, f"{other} with a shell")


def _is_agents(request: dict) -> bool:
    return any(tool["name"] == "Skill" for tool in request.get("tools", []))


def _votes(model: WatchedModel) -> int:
    return sum("Gives the total." in request for request in judge_calls(model))


def _paid_input_kb(requests: Sequence[dict]) -> float:
    """The size of the requests, weighed as Anthropic bills it: 1.25 into the prompt cache, 0.1 out of it, else 1."""
    cached, paid = set(), 0.0
    for request in requests:
        prefix, size, read, written, marked = hash(request["model"]), 0, 0, 0, []
        for block in _blocks(request):
            text = json.dumps({key: value for key, value in block.items() if key != "cache_control"}, sort_keys=True)
            prefix, size = hash((prefix, text)), size + len(text)
            read = size if prefix in cached else read
            if "cache_control" in block and size >= LEAST_CACHED:
                written = size
                marked.append(prefix)
        cached.update(marked)
        paid += 0.1 * read + 1.25 * max(written - read, 0) + size - max(written, read)
    return paid / 1000


def _blocks(request: dict) -> Iterator[dict]:
    """In the order in which they are cached. The line for billing differs between requests, and is no part of that."""
    yield from request.get("tools", [])
    for content in (request.get("system", []), *(message["content"] for message in request["messages"])):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        yield from (block for block in blocks if not block.get("text", "").startswith("x-anthropic-billing-header"))


def _their_seconds(plugin: Path, model_url: str, *flags: str) -> float:
    start = time.perf_counter()
    result = first_party_eval(plugin, model_url, "--ablation", "none", *flags)
    assert result["aggregates"]["overallScore"] == 1
    return time.perf_counter() - start


def _dry_run() -> Figure:
    cases = [{"id": n, "prompt": "Write it. " * 30, "assertions": [f"Point {k}." for k in range(6)]} for n in range(6)]
    with scratch() as folder:
        for number in range(400):
            write_files(folder / f"skills/skill-{number}", {"SKILL.md": SKILL, "evals/evals.json": {"evals": cases}})
        seconds, _ = seconds_and_peak_mb(ASKGATE, "eval", folder, "--dry-run")
    why = "(it checks each case, and lists each skill's files, as a real eval does)"
    return Figure("`eval --dry-run` on 2,400 cases of 400 skills", seconds, "s", 5, why_missed=why)
