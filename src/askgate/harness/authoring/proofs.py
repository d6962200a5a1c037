"""Running drafted cases, to learn whether they test anything."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from askgate.errors import RunError
from askgate.harness.authoring.drafts import Draft
from askgate.harness.cases.scenario import Case, Check
from askgate.harness.checks.asking import ASKING, HONOURS
from askgate.harness.checks.assertion import Assertion
from askgate.harness.suites.planning import Plan, Row
from askgate.harness.suites.results import BASELINE, CANDIDATE, EvalOutcome, TrialResult, VariantLabel
from askgate.harness.suites.variants import Cell
from askgate.harness.user import Fact, User

IDLE_SCRIPT = "turns:\n  - say: Done.\n"
_TOLD = VariantLabel("facts in the prompt")
_UNTOLD = VariantLabel("the user knows nothing")
_UNSKILLED = VariantLabel("facts in the prompt, no skill", is_baseline=True)
_IDLE = VariantLabel("an agent that does nothing", is_baseline=True)

Results = Mapping[VariantLabel, TrialResult]


def proved(drafts: Sequence[Draft], plan: Plan, idle_script: str, run: Callable[[Plan], EvalOutcome]) -> list[Draft]:
    """The drafts, with what their runs show. `plan` has their cases with the skill, against without it."""
    rows = {row.case.name: row for row in plan.rows}
    results: dict[str, dict[VariantLabel, TrialResult]] = {name: {} for name in rows}

    def run_all(cases: Mapping[str, Mapping[VariantLabel, Case]]) -> None:
        labels = {label.name: label for own in cases.values() for label in own}
        own_rows = [
            Row(rows[name].case, {label: Cell(case) for label, case in own.items()}, 1)
            for name, own in cases.items()
            if own
        ]
        for result in run(Plan(own_rows, list(labels.values()))).results if own_rows else ():
            if result.is_error and result.fault.category != "unanswered":  # It says nothing about the case.
                hint = f"{result.fault.hint or ''} With --no-check the cases are written unproved."
                raise RunError(f"cannot prove {result.case}: {result.fault.message}", hint.strip())
            results[result.case][labels[result.variant]] = result

    run_all({name: _first_runs(row.to_run[CANDIDATE], idle_script) for name, row in rows.items()})
    doubtful = (name for name, own in results.items() if _TOLD in own and own[_TOLD].outcome == "failed")
    run_all({name: {_UNSKILLED: _told(rows[name].to_run[BASELINE])} for name in doubtful})
    return [_judged(draft, results[draft.name]) for draft in drafts]


def _first_runs(case: Case, idle_script: str) -> dict[VariantLabel, Case]:
    """A case with facts needs no idle run: an agent that asks nothing fails `facts_asked`."""
    user = case.scenario.spec.user
    if user is None:
        return {}
    if facts := _required(user):
        return {_TOLD: _told(case), _UNTOLD: _honouring(case, facts).with_spec(user=replace(user, knows={}))}
    checks = [check for check in case.checks if check.assertion.key not in ASKING.kinds]
    return {_IDLE: case.checking(checks).with_spec(user=None, model_script=idle_script)}


def _required(user: User | None) -> dict[str, str]:
    return {name: fact.fact for name, fact in user.facts.items() if not fact.optional} if user else {}


def _told(case: Case) -> Case:
    facts = _required(case.scenario.spec.user)
    return _honouring(case, facts).with_spec(prompt="\n\n".join([case.scenario.spec.prompt, *facts.values()]))


def _honouring(case: Case, facts: Mapping[str, str]) -> Case:
    """The case with a check for each fact, under its name, that the user need not know of."""
    return case.checking([Check(name, Assertion("expectation", HONOURS + fact)) for name, fact in facts.items()])


def _judged(draft: Draft, results: Results) -> Draft:
    if not results:
        return draft.found("not run", "Not run: the first eval tries it.")
    if stuck := next((result for result in results.values() if result.is_error), None):
        return draft.found("set aside", f"Set aside: a run met a gate that nobody answers. {stuck.fault.message}")
    if _IDLE not in results:
        return _judged_by_facts(draft, results)
    if results[_IDLE].passed:
        return draft.found("set aside", "Set aside: an agent that does nothing passes its checks.")
    return draft.found("not run", "An agent that does nothing fails it. The first eval tries a real one.")


def _judged_by_facts(draft: Draft, results: Results) -> Draft:
    told, user = results[_TOLD], draft.scenario.spec.user
    assert user is not None
    if not told.passed and not results[_UNSKILLED].passed:
        why = "Set aside: with the facts in its prompt, the agent did not honour them, with the skill or without."
        return draft.found("set aside", why, _evidence(told))
    guessed = {check.name: check.evidence for check in results[_UNTOLD].checks if check.outcome == "passed"}
    if guessed.keys() == _required(user).keys():
        return draft.found("set aside", "Set aside: the agent guessed every fact.", *guessed.values())
    knows = user.knows | {name: Fact(user.texts[name], optional=True) for name in guessed}
    draft = replace(draft, scenario=draft.scenario.with_spec(user=replace(user, knows=knows)))
    optional = [f"The agent guessed `{name}`, so that fact is optional." for name in guessed]
    if told.passed:
        why = (
            "Proved: the agent honoured the facts when they were in its prompt, and missed them when nobody knew them."
        )
        return draft.found("proved", why, *optional)
    why = "Failing: with the facts in its prompt, the agent honoured them only without the skill."
    return draft.found("failing", why, _evidence(told), *optional)


def _evidence(result: TrialResult) -> str:
    missed = [f"{check.name}: {check.evidence}" for check in result.checks if check.outcome != "passed"]
    return " ".join(missed or [failure.message for failure in result.verdict.failures])
