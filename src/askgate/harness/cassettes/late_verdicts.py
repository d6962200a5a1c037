"""A recording costs money, so it is kept when only its judge failed, and can be judged later."""

from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes import version_1
from askgate.harness.cassettes.format import SUFFIX, Cassette, write_cassette
from askgate.harness.cassettes.plain_replay import replay_cassette
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import Findings
from askgate.llm.model import Model


def lacks_only_verdicts(result: RunResult, scenario: Scenario) -> bool:
    judged = {check.label for check in scenario.checks if check.assertion.kind.spends_tokens}
    unjudged = [one for one in result.assertions if one.outcome == "not checked" and one.assertion in judged]
    return len(unjudged) == len(result.verdict.failures) > 0


def place_for_unjudged(out: Path) -> Path:
    """It may yet fail, so it does not replace an earlier cassette."""
    return out.with_name(f"{out.name.removesuffix(SUFFIX)}.unjudged{SUFFIX}") if out.exists() else out


def add_verdicts(cassette: Cassette, path: Path, scenario: Scenario, judge: Model) -> Findings:
    """Ask a model for the verdicts that the cassette lacks, and save them in it."""
    if not version_1.traits_of(cassette).takes_new_verdicts:
        raise UsageError(f"{path} has an older format, which cannot take new verdicts", "Record it again.")
    result, evidence = replay_cassette(cassette, path, scenario)
    evidence.judgements = dict(cassette.judgements)
    judged = [one for one in scenario.assertions if one.kind.spends_tokens]
    found = check_assertions(judged, evidence, result, judge=judge)
    if evidence.judgements != cassette.judgements:
        cassette.judgements = evidence.judgements
        write_cassette(cassette, path)
    problems = [one.evidence for one in found.assertions if one.outcome == "not checked"]
    return Findings(warnings=problems, spent=found.spent)
