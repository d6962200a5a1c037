"""Made-up results of an eval."""

import msgspec
from msgspec.structs import asdict, replace

from askgate.harness.cases.scenario import Case, Scenario
from askgate.harness.events import AnsweredItem, Fault, GateAnswered
from askgate.harness.runs.asking import asking_score
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.verdict import AssertionResult, Findings
from askgate.harness.spec import RunSpec
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.results import BASELINE, CANDIDATE, CheckResult, EvalOutcome, TrialResult, VariantLabel
from askgate.harness.suites.variants import Variant
from tests.kit.reports import whole_log

_RUN = LogSummary(whole_log([])).result(None)


def trial(case, variant, number, score, *, run=_RUN, check="has a total", **fields):
    """A score of None is an error. Beside `check`, which passes with a full score, one check always passes."""
    known = asdict(run) | {"name": case, "assertions": [], "warnings": []} | fields
    result = TrialResult(**known, case=case, variant=variant, trial=number, score=score, is_error=score is None)
    if score is None:
        result.error = Fault("runtime", "the API is overloaded")
        result.fail("runtime", result.error.message)
    else:
        result.checks = [
            CheckResult("says done", "passed", "seen"),
            CheckResult(check, "passed" if score == 1 else "failed", check),
        ]
        result.add(Findings(assertions=[AssertionResult(one.name, one.outcome, one.evidence) for one in result.checks]))
    return result


def asking_for(fact, *, asks=True):
    """The asking score of a run whose user knows one fact."""
    items = [AnsweredItem("question", "Which?", [fact])] * asks
    return asking_score({fact: True}, [GateAnswered({"id": "g"}, "user", items=items)])


def outcome_of(cases, against="git:main", **fields):
    """`cases` has, by name, the candidate's scores and the baseline's."""
    results = [
        trial(name, variant, number, score, **fields)
        for name, sides in cases.items()
        for variant, scores in zip(("candidate", "baseline"), sides, strict=True)
        for number, score in enumerate(scores, 1)
    ]
    has_baseline = any(baseline for _, baseline in cases.values())
    return EvalOutcome(cases=list(cases), results=results, against=against if has_baseline else None)


def variants_outcome(cases, **fields):
    """`cases` has, by name, each variant's scores. The others are compared with the first."""
    first, *others = next(iter(cases.values()))
    results = [
        trial(name, variant, number, score, **fields)
        for name, variants in cases.items()
        for variant, scores in variants.items()
        for number, score in enumerate(scores, 1)
    ]
    labels = [VariantLabel(first), *(VariantLabel(name, first) for name in others)]
    return EvalOutcome(cases=list(cases), variants=labels, results=results)


def with_load_error(outcome, message="evals/bad/prompt.md:2: unknown key 'turns'"):
    return replace(outcome, load_errors=[message])


def save(path, outcome, **more):
    envelope = {"results": outcome.results, "against": outcome.against, "loadErrors": outcome.load_errors}
    envelope["summary"] = {"variants": outcome.variants}
    path.write_bytes(msgspec.json.encode(envelope | more))
    return path


class MadeUpRunner:
    """Runs no agent: `score` gives each trial's, and each costs a dollar."""

    def __init__(self, score):
        self.score, self.spent_usd = score, 0.0
        self._result = trial("", "", 0, 1)

    def run(self, trials):
        for planned in trials:
            self.spent_usd += 1
            names = {"case": planned.case.name, "variant": planned.variant.name, "trial": planned.number}
            yield planned, replace(self._result, **names, score=self.score(planned))


def plan_of(cases, runs=3, labels=(CANDIDATE, BASELINE), **fields):
    """A plan of so many cases, named by number."""
    scenarios = [Scenario(spec=RunSpec(name=str(number), prompt=f"Go {number}.")) for number in range(cases)]
    listed = [Case(scenario=scenario, origin="") for scenario in scenarios]
    return Plan.of(listed, list(map(Variant, labels)), runs)._replace(**fields)
