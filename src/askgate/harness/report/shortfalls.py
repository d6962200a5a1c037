"""What went wrong in a case's runs, by name and with evidence, and what askgate did in the runs that failed."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from askgate.harness.checks import KINDS
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.summary import CaseSummary, CaseTrials, Rate
from askgate.support.text import count


class Shortfall(NamedTuple):
    """Something that not every run of a case did. `rates` has how many did, in each variant."""

    name: str
    rates: dict[str, Rate]
    evidence: str
    trial: TrialResult  # The run that the evidence is from.
    scored: bool = True


class _Expectation(NamedTuple):
    name: str
    is_met: bool
    evidence: str = ""
    scored: bool = True


def shortfalls_of(case: CaseSummary, trials: CaseTrials) -> list[Shortfall]:
    """Failed checks, missed or ignored facts and runs that broke off, those whose rates differ most first."""
    names = [figures.name for figures in sorted(case.variants, key=lambda figures: figures.is_baseline)]
    counted = [trial for name in names for trial in trials[name] if trial.is_counted]
    codes = dict.fromkeys(failure.code for trial in counted for failure in trial.verdict.failures)
    rates: dict[str, dict[str, Rate]] = {}
    found: dict[str, Shortfall] = {}
    for trial in counted:
        for name, is_met, evidence, scored in _expectations(trial, [code for code in codes if code != "assertion"]):
            if name not in rates:
                rates[name] = {figures.name: Rate() for figures in case.variants}
            rates[name][trial.variant].runs += 1
            rates[name][trial.variant].passed += is_met
            if not is_met and name not in found:
                found[name] = Shortfall(in_words(name), rates[name], evidence, trial, scored)
    return sorted(found.values(), key=lambda shortfall: rank(shortfall.rates))


def rank(rates: dict[str, Rate]) -> tuple[float, float]:
    shares = [rate.passed / rate.runs for rate in rates.values() if rate.runs]
    return min(shares) - max(shares), shares[0]


def in_words(check: str) -> str:
    """A check's name. One that quotes its assertion has the value without JSON's brackets and quotes."""
    key, _, value = check.partition(": ")
    if key in KINDS and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return f"{key}: {_spelt_out(json.loads(value))}"
    return check


def interventions(trials: Sequence[TrialResult]) -> list[str]:
    """What askgate itself did in the runs that failed, each with the number of those runs."""
    failed = [trial for trial in trials if trial.is_counted and trial.outcome == "failed"]
    done = Counter(text for trial in failed for text in dict.fromkeys(_interventions(trial)))
    return [f"in {count(runs, 'failed run')} {text}" for text, runs in done.most_common()]


def _expectations(trial: TrialResult, codes: Sequence[str]) -> Iterator[_Expectation]:
    for check in trial.checks:
        if check.outcome != "not checked":
            yield _Expectation(check.name, check.outcome == "passed", check.evidence, check.scored)
    if asking := trial.asking:
        evidence = _questions_of(trial)
        for fact in (*asking.asked, *asking.missed):
            yield _Expectation(f"asks for the fact “{fact}”", fact in asking.asked, evidence)
        used, ending = asking.used or [], f"the result does not honour it, and ends: {trial.final_message}"
        for fact in (*used, *(asking.ignored or ())):
            yield _Expectation(f"uses the fact “{fact}”", fact in used, ending)
    for code in codes:
        messages = [failure.message for failure in trial.verdict.failures if failure.code == code]
        yield _Expectation(f"the run does not fail as “{code}”", not messages, "; ".join(messages))


def _questions_of(trial: TrialResult) -> str:
    """What the agent asked. A closing message, at which the user ended the run, is no question."""
    answers = (decision.detail for decision in trial.decisions if decision.kind == "question")
    questions = [text for detail in answers for text, answer in detail.items() if answer != {"end": True}]
    return f"it asked only: {' · '.join(questions)}" if questions else "it asked nothing"


def _interventions(trial: TrialResult) -> Iterator[str]:
    yield from (f"it refused, with nobody to ask: {gate}" for gate in trial.refused_unasked)
    for decision in trial.decisions:
        if decision.detail.get("behavior") == "deny" and not decision.summary.startswith(tuple(trial.refused_unasked)):
            yield f"it denied: {decision.summary}"
        elif decision.by == "first":
            yield f"it took the first option: {decision.summary}"
        elif decision.improvised:
            yield f"its simulated user made up an answer: {decision.summary}"
    if trial.ended_on_question:
        yield "it had no answer to a question, and stopped there (see --answer and --user)"
    if trial.ran_out:
        yield "it stopped the agent at the limit of time or turns (see --timeout and --max-turns)"
    yield from (f"it warned: {warning}" for warning in trial.warnings if "`session.add_dirs`" in warning)


def _spelt_out(value: object) -> str:
    if isinstance(value, dict):
        given = {key: part for key, part in value.items() if part not in (None, "", [], {})}
        return "; ".join(f"{key.replace('_', ' ')} {_spelt_out(part)}" for key, part in given.items())
    if isinstance(value, list):
        return ", ".join(map(_spelt_out, value))
    return value if isinstance(value, str) else json.dumps(value)
