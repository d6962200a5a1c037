"""How often a real judge is wrong: `python -m benchmarks.judge SUITES URL MODEL [--jobs N]`.

SUITES is a folder with the public suites that data/judged_runs.yaml names, each below OWNER+REPOSITORY. URL is an
OpenAI-compatible endpoint. The runs are judged in a seeded order, so an interrupted measurement reports a fair sample.
"""

import argparse
import json
import random
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import yaml

from askgate.harness import events
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import Artifact, Evidence
from askgate.harness.checks.expectations import Expectation
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.summary import LogSummary
from askgate.llm.model import model_for

OUTCOMES = {
    ("y", "passed"): "rightly passed",
    ("y", "failed"): "false failure",
    ("n", "passed"): "false pass",
    ("n", "failed"): "rightly failed",
}


def evidence_of(prompt, steps):
    log, artifacts = [events.UserSaid(prompt)], []
    for number, step in enumerate(steps):
        if "write" in step:
            path, text = step["write"], step["text"]
            artifacts.append(Artifact(path, len(text), sha256(text.encode()).hexdigest(), text))
            step = {"call": "Write", "input": {"file_path": path, "content": text}, "result": "File created."}
        if "call" in step:
            log.append(events.ToolCalled(str(number), step["call"], step["input"]))
            log.append(events.ToolReturned(str(number), step["result"]))
        else:
            log.append(events.AgentSaid(step["say"]))
    return Evidence(events=[*log, events.TurnEnded(success=True), events.RunEnded()], artifacts=artifacts)


def outcomes(run, suites, judge):
    """What became of each of the run's labelled checks, with the judge's reason."""
    suite = json.loads((suites / run["suite"]).read_text("utf-8"))
    case = (suite if isinstance(suite, list) else suite["evals"])[run["case"]]
    written = [check for key in ("assertions", "expected_behavior", "anti_assertions") for check in case.get(key, ())]
    reference = case.get("expected_output") or case.get("ground_truth") or ""
    wanted = [Expectation(check if isinstance(check, str) else check["text"], reference) for check in written]
    evidence = evidence_of(case.get("prompt") or case["question"], run["steps"])
    assertions = [Assertion("expectation", expectation) for expectation in wanted]
    found = check_assertions(assertions, evidence, LogSummary(evidence.events).result(None), judge=judge).assertions
    return [
        (OUTCOMES.get((label, checked.outcome), "no verdict"), f"{expectation.text} ({checked.evidence})")
        for label, expectation, checked in zip(run["met"], wanted, found, strict=True)
        if label != "-"
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", type=Path)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    runs = yaml.safe_load((Path(__file__).parent / "data/judged_runs.yaml").read_text("utf-8"))
    random.Random(0).shuffle(runs)
    judge, tallies = model_for("judge", options.model, options.url), defaultdict(Counter)
    pool = ThreadPoolExecutor(options.jobs)
    with suppress(KeyboardInterrupt):
        for run, found in zip(runs, pool.map(lambda run: outcomes(run, options.suites, judge), runs), strict=True):
            kind = run.get("kind", "ordinary")
            for outcome, detail in found:
                tallies[kind][outcome] += 1
                print(f"{outcome}, {kind}: {detail}", file=sys.stderr, flush=True)
    pool.shutdown(wait=False, cancel_futures=True)
    for kind, tally in [*sorted(tallies.items()), ("all", sum(tallies.values(), Counter()))]:
        counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in (*OUTCOMES.values(), "no verdict"))
        print(f"{kind}, {tally.total()} checks: {counts}", flush=True)


if __name__ == "__main__":
    main()
