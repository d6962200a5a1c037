"""Judging a finished trial again, without its agent."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.checks.evidence import Evidence, collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.passed_values import given_secrets, redacted_files, secrets_in_files
from askgate.harness.runs.verdict import Findings, derive_verdict
from askgate.harness.snapshots import file_digest
from askgate.harness.suites.results import TrialResult
from askgate.llm.model import model_for
from askgate.support.redaction import declare


def judged_again(earlier: TrialResult, scenario: Scenario) -> TrialResult | None:
    """The trial with new verdicts of the judge, or None if its folder no longer holds all that the judge would see."""
    graded = {check.name for check in earlier.checks}
    checks = [check for check in scenario.checks if check.assertion.kind.spends_tokens and check.label in graded]
    if not checks:  # It failed before any judge was asked.
        return replace(earlier, paid_before_usd=earlier.spent_usd + earlier.paid_before_usd)
    if (evidence := _evidence(earlier, scenario)) is None:
        return None
    judge = model_for("judge", scenario.spec.judge_model, scenario.spec.judge_url)
    assertions, skill = [check.assertion for check in checks], scenario.judges_skill_files
    findings = check_assertions(assertions, evidence, earlier, judge=judge, skill_files=skill)
    new = {check.label: found for check, found in zip(checks, findings.assertions, strict=True)}
    if not findings.judge_failed and any(found.outcome == "not checked" for found in new.values()):
        return None
    result = replace(
        earlier,
        verdict=derive_verdict([found for found in earlier.verdict.failures if found.code != "assertion"], Findings()),
        assertions=[],
        checks=[
            replace(check, outcome=found.outcome, evidence=found.evidence) if (found := new.get(check.name)) else check
            for check in earlier.checks
        ],
        error=None,
        blocker=None,
        judge_failed=False,
        paid_before_usd=earlier.spent_usd + earlier.paid_before_usd,
    )
    outcomes = [replace(new.get(old.assertion, old), assertion=old.assertion) for old in earlier.assertions]
    result.add(replace(findings, assertions=outcomes))
    result.set_score()
    result.error = result.fault if result.is_error else None
    return result


def _evidence(earlier: TrialResult, scenario: Scenario) -> Evidence | None:
    """The trial's evidence, unless a `command` has changed a made file, or one holds a secret of that run."""
    folder = RunFolder(Path(earlier.out_dir or ""))
    with suppress(UsageError, OSError):
        evidence = collect_evidence(folder)
        made = (file for file in evidence.artifacts if not file.link)
        is_whole = all(file_digest(folder.workspace / file.path) == file.sha256 for file in made)
        if evidence.workspace and is_whole and redacted_files(folder) == {}:
            declare([*given_secrets(scenario.spec), *secrets_in_files(folder, scenario.spec)])
            return evidence
    return None
