"""Running the trials of a plan."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.importers.cases import made_unique
from askgate.harness.cassettes.format import SUFFIX
from askgate.harness.cassettes.record import RecordingTarget
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.runs.folder import slug
from askgate.harness.suites.arms import Arm
from askgate.harness.suites.grading import run_trial, trial_result
from askgate.harness.suites.planning import BASELINE, Plan
from askgate.harness.suites.results import EvalOutcome, TrialResult
from askgate.harness.suites.runner import Suite
from askgate.harness.suites.trial_log import TrialLog, digest_of
from askgate.harness.suites.trials import Trial
from askgate.llm.claude_call import reusing_processes
from askgate.support.redaction import user_patterns


class Eval:
    def __init__(self, plan: Plan, *, resume: bool = False) -> None:
        options = plan.options
        self._plan = plan
        self._arms = {(one.case.name, variant): arm for one in plan.cases for variant, arm in one.arms.items()}
        known: dict[str, str] = {}
        self._digests = {key: digest_of(arm, known) for key, arm in self._arms.items()}
        command = [sorted(str(path.resolve()) for path in options.paths), options.against, options.shard]
        earlier = TrialLog.latest(options.store, command) if resume else None
        self._log = earlier or TrialLog.new(options.store, command)
        self._finished = {
            (result.case, str(result.variant), result.trial): result
            for digest, result in (earlier.entries() if earlier else ())
            if not result.is_error and digest == self._digests.get((result.case, result.variant))
        }
        self._trials = plan.trials()
        self.pending = [trial for trial in self._trials if _key(trial) not in self._finished]
        self.resumed = len(self._trials) - len(self.pending)

    def run(
        self, fallback: FallbackChoice, *, jobs: int = 1, budget_usd: float | None = None, redact: Sequence[str] = ()
    ) -> Iterator[TrialResult]:
        """The pending trials, as they end. Each is in the log by then."""
        suite = Suite(self.pending, fallback, jobs, budget_usd)
        with reusing_processes():
            for position, ended in suite.run(self._run_maker(redact)):
                trial = self.pending[position]
                result = ended if isinstance(ended, TrialResult) else trial_result(trial, ended)
                self._finished[_key(trial)] = result
                yield result

    def outcome(self) -> EvalOutcome:
        results = []
        for one in self._plan.cases:
            keys = ((one.case.name, variant, number) for variant in one.arms for number in range(1, one.runs + 1))
            results += [*(self._finished[key] for key in keys if key in self._finished), *one.pair.saved]
        return replace(outcome_without_trials(self._plan), results=results)

    def _run_maker(self, redact: Sequence[str]) -> Callable[[Trial, GateDecider, float | None], TrialResult]:
        record = self._plan.options.record
        stems = _file_stems([one.case.name for one in self._plan.cases])
        patterns = user_patterns(redact, self._plan.options.paths[0].absolute()) if record else []

        def make_run(trial: Trial, decider: GateDecider, cap_usd: float | None) -> TrialResult:
            name, variant, number = _key(trial)
            arm = self._arms[name, variant]
            _refuse_without_its_skill(arm, variant)
            file = f"{stems[name]}.{variant}-{number}{SUFFIX}"
            target = RecordingTarget(record / file, patterns, allow_failing=True) if record else None
            result = run_trial(trial, arm, decider, self._plan.options.runs_root, cap_usd, target)
            self._log.add(self._digests[name, variant], result)
            return result

        return make_run


def outcome_without_trials(plan: Plan) -> EvalOutcome:
    return EvalOutcome(
        cases=[one.case.name for one in plan.cases],
        load_errors=[error.message for error in plan.load_errors],
        against=plan.options.against,
    )


def _key(trial: Trial) -> tuple[str, str, int]:
    return trial.scenario.name, trial.variant, trial.number


def _refuse_without_its_skill(arm: Arm, variant: str) -> None:
    """Every query that must not load the skill would pass."""
    if variant != BASELINE and not arm.skills and any(one.assertion.key == "should_trigger" for one in arm.scored):
        raise UsageError("no skill was found that could load", "Put the suite in the skill's folder, or add --plugin.")


def _file_stems(names: Sequence[str]) -> dict[str, str]:
    """Distinct also on a file system that ignores case."""
    return dict(zip(names, map(slug, made_unique(slug(name).lower()[:50] for name in names)), strict=True))
