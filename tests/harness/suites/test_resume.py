"""What `eval --resume` pays for again, and what `prune` clears."""

import json
import os
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.kit.model import scripted_model
from tests.kit.repositories import commit
from tests.kit.runs import DONE, login
from tests.kit.suites import SKILL, case_files, evaluate, write_files, write_shop

pytestmark = pytest.mark.agent


def rewrite_log(askgate, pattern, replacement):
    (log,) = askgate.cwd.glob("runs/.askgate-evals/*.jsonl")
    text, changes = re.subn(pattern, replacement, log.read_text())
    assert changes
    log.write_text(text)


def test_the_baseline_is_paid_for_once_until_the_agent_the_model_or_the_week_changes(askgate):
    plugin = commit(write_shop(askgate.cwd, case_files("one") | {"data/rates.csv": "1"}), {})
    seen = set()

    def ran_again():
        done = evaluate(askgate, "shop", "--runs", 1, "--against", "git:HEAD", "--resume", env=login(model))
        new = [result["variant"] for result in done.json["results"] if result["runId"] not in seen]
        seen.update(result["runId"] for result in done.json["results"])
        assert len(done.json["results"]) == 2
        return " ".join(new)

    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        assert ran_again() == "candidate baseline"
        write_files(plugin, {"data/rates.csv": "2"})
        assert ran_again() == "candidate"
        rewrite_log(askgate, r'"agentVersion":"[^"]+"', '"agentVersion":"2.0.0"')
        assert ran_again() == "candidate baseline"
        last_week = (datetime.now(UTC) - timedelta(days=8)).isoformat()
        rewrite_log(askgate, r'"startedAt":"[^"]+"(?=.*"variant":"baseline")', f'"startedAt":"{last_week}"')
        assert ran_again() == "baseline"
        rewrite_log(askgate, r'"servedModel":"[^"]+"', '"servedModel":"claude-earlier"')
        write_files(plugin, {"data/rates.csv": "3"})
        assert ran_again() == "candidate baseline"

    store = askgate.cwd / "runs/.askgate-evals"
    for path in store.iterdir():
        os.utime(path, (0, 0))
    askgate("--run-dir", "runs", "prune")  # The log stays while its runs do.
    assert [path.suffix for path in sorted(store.iterdir()) if path.name != "costs-1.txt"] == [".jsonl"]
    askgate("--run-dir", "runs", "prune", "--older-than", 0)
    assert [path.name for path in store.iterdir()] == ["costs-1.txt"]


def test_a_trial_runs_again_for_a_cassette_that_it_lacks(askgate):
    write_shop(askgate.cwd, case_files("one"))
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        for flags in ([], ["--record", "tapes"], ["--record", "tapes"]):
            evaluate(askgate, "shop", "--runs", 1, "--resume", *flags, env=login(model))
    assert (len(model.requests), len(list(askgate.cwd.glob("tapes/*.cassette.json")))) == (2, 1)


def test_a_finished_run_is_only_judged_again(askgate):
    checks = ["Adds the costs.", {"type": "contains", "value": "Never"}]
    suite = {"evals": [{"id": 1, "prompt": "Add them.", "assertions": checks}]}
    write_files(askgate.cwd / "report", {"SKILL.md": SKILL, "evals/evals.json": suite})
    turns = [{"shell": "echo $((5 + 7))0$((5 + 7)) > sum.txt"}, DONE]
    flags = ("report", "--runs", 1, "--against", "without", "--resume")
    with scripted_model({"turns": turns, "side_calls": {"Adds the costs.": "Hm."}}, askgate.cwd) as model:
        first = evaluate(askgate, *flags, code=2, env=login(model)).json["results"]
    verdict = json.dumps({"verdicts": [{"met": True, "reason": "Seen."}]})
    with scripted_model({"turns": turns, "side_calls": {"Adds the costs.": verdict}}, askgate.cwd) as model:
        second = evaluate(askgate, *flags, code=1, env=login(model)).json["results"]
        assert [(new["runId"], new["score"], new["error"]) for new in second] == [
            (old["runId"], 0.5, None) for old in first
        ]
        assert ["12012" in call for call in model.side_calls] == [True] * len(model.requests) == [True] * 2
        write_files(askgate.cwd / "report", {"SKILL.md": f"{SKILL}EDITED"})
        candidate, baseline = evaluate(askgate, *flags, code=1, env=login(model)).json["results"]
    assert (candidate["runId"] == first[0]["runId"], baseline["runId"] == first[1]["runId"]) == (False, True)
    assert ["EDITED" in call for call in model.side_calls[2:]] == [True, True]
