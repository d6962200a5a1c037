import copy
import json
import subprocess

import pytest

from askgate.harness.cases.loading import load_assertions
from askgate.harness.cases.scenario import assertions_from_data
from askgate.harness.checks.evidence import collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.summary import LogSummary
from tests.kit import BIN, isolated_environment
from tests.kit.assertion_runs import WITH_TASK_TOOLS, unanswered
from tests.kit.provider import provider
from tests.kit.runs import login
from tests.kit.scenarios import write_plugin, write_scenario


@pytest.fixture(scope="session")
def evidence_of(tmp_path_factory):
    """Each run is made once, when it is first needed."""
    made = {}

    def run(plan):
        folder = tmp_path_factory.mktemp(plan.__name__)
        (folder / "costs.csv").write_text("tea,12.5\n")
        turns, mcp_config, keys = plan(folder)
        session = {
            "model": keys.pop("model", WITH_TASK_TOOLS),
            "plugins": {"local_plugins": [str(write_plugin(folder))]},
            "uploads": ["costs.csv"],
            "mcp": {"config": mcp_config and str(mcp_config)},
        }
        with provider(*keys.pop("provided", ())) as model:
            command = [BIN / "askgate", "run", write_scenario(folder, "one", turns, session=session, **keys)]
            environment = isolated_environment(folder / "home") | login(model)
            done = subprocess.run([*command, "--output-format=json"], env=environment, capture_output=True, text=True)
        assert (json.loads(done.stdout)["error"] is None) == (plan is not unanswered), done.stderr
        return collect_evidence(RunFolder(folder / json.loads(done.stdout)["results"][0]["outDir"]))

    return lambda plan: copy.deepcopy(made[plan] if plan in made else made.setdefault(plan, run(plan)))


@pytest.fixture
def judge(tmp_path):
    def check(evidence, assertion):
        (tmp_path / "assert.yaml").write_text(f"- {assertion}\n", encoding="utf-8")
        assertions, _ = load_assertions(tmp_path / "assert.yaml")
        stored = json.loads(json.dumps([one.as_data() for one in assertions]))
        assert assertions_from_data(stored, "a cassette") == assertions
        (checked,) = check_assertions(assertions, evidence, LogSummary(evidence.events).result(None)).assertions
        return checked

    return check
