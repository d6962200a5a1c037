"""`askgate demo`, and its scripted models under a user's own commands."""

import json
import re
from pathlib import Path

import pytest

from tests.kit import ROOT


@pytest.mark.agent
@pytest.mark.slow
def test_the_demo_takes_a_skill_that_guesses_to_one_that_asks(askgate, tmp_path):
    done = askgate("demo", "--output-format", "json", env={"TMPDIR": str(tmp_path)})
    _, draft, failing, improve, passing, replay = re.split(r"\n── \d\. ", done.stderr)
    assert "$ askgate draft order-archive --cases 4" in draft and "2 proved" in draft
    assert "✗" in failing and "never asked for: retention" in failing and "never asked for: region" in failing
    assert "+Unless the request says so" in improve and "Better by 50 points" in improve
    assert not re.search(r"\$(?!0\.00)\d", done.stderr), "A scripted model costs nothing."
    assert "✗" not in passing + replay
    assert "The models were scripted" in replay and "--fail-if worse" in replay
    envelope = json.loads(done.stdout)
    assert (envelope["command"], envelope["ok"], envelope["error"]) == ("demo", True, None)
    assert [result["verdict"]["pass"] for result in envelope["results"]] == [True] * 4
    assert "seven years" in Path(envelope["results"][1]["outDir"], "work/outputs/archive-plan.md").read_text()
    folder = Path(envelope["folder"])
    assert "ask how long orders must be kept" in (folder / "order-archive/SKILL.md").read_text()
    assert "Better by 50 points" in (folder / "improve.html").read_text()


def test_a_user_types_the_steps_with_the_demos_models(askgate, tmp_path):
    assert "export ASKGATE_DEMO=1" in askgate("demo", "--skill-only").stderr
    skill = tmp_path / "order-archive/SKILL.md"
    assert skill.read_text() == (ROOT / "examples/order-archive/guesses/SKILL.md").read_text()
    drafted = askgate("draft", "order-archive", "--cases", "4", "--no-check", env={"ASKGATE_DEMO": "1"})
    assert drafted.stderr.startswith("Every model is scripted")
    assert len(list(tmp_path.glob("order-archive/evals/*.scenario.yaml"))) == 4
    skill.write_text("mine")
    assert "exists already" in askgate("demo", "--skill-only", code=2).stderr
    assert skill.read_text() == "mine"


def test_the_demo_stops_at_a_step_that_goes_wrong(askgate, tmp_path):
    done = askgate("demo", code=2, env={"TMPDIR": str(tmp_path), "ASKGATE_CLAUDE_BIN": str(tmp_path / "none")})
    assert "ASKGATE_CLAUDE_BIN" in done.stderr and "── 2." not in done.stderr
