import hashlib
import time

from askgate.harness.cases.scenario import MAY_END_ON_QUESTION, Case, Check, Scenario
from askgate.harness.checks.assertion import Assertion
from askgate.harness.spec import RunSpec
from askgate.harness.suites.first_digests import first_digest
from tests.kit.suites import write_files

# What askgate 0.1 hashed for the case below. The last digest is that of the skill's instructions.
HASHED = (
    '[[{"name":"s-1","prompt":"Go.","plugins":["SKILL"]},null,null,'
    '[{"key":"ends_on_question","value":"allowed"},{"key":"output_pattern","value":{"pattern":"Done"}}]],'
    '[{"name":"done","assertion":{"key":"output_pattern","value":{"pattern":"Done"}},"weight":1.0,"arm":"both"}],'
    '[],["0ec13e40b81c2648"]]'
)


def test_a_trial_of_the_first_release_is_kept_unless_a_file_is_newer_than_its_log(tmp_path):
    skill = write_files(tmp_path / "s", {"SKILL.md": "Add.\n", "data/rates.csv": "1\n"})
    checks = [Check("", MAY_END_ON_QUESTION), Check("done", Assertion("output_pattern", {"pattern": "Done"}))]
    spec = RunSpec(name="s-1", prompt="Go.", plugins=[str(skill)], disallowed_tools=["Workflow"])
    case = Case(scenario=Scenario(spec=spec, checks=checks), origin="")
    stored = hashlib.sha256(HASHED.replace("SKILL", str(skill)).encode()).hexdigest()[:16]
    assert first_digest(case, log_started=time.time() + 5) == stored
    assert first_digest(case, log_started=(skill / "data/rates.csv").stat().st_ctime - 0.001) is None
