"""One case in one variant: what is run, and which of its checks are scored."""

from collections.abc import Sequence

from msgspec import Struct

from askgate.harness.cases.importers.cases import Case, CaseCheck
from askgate.harness.cases.scenario import Scenario
from askgate.harness.checks.assertion import Assertion
from askgate.harness.plugins import Plugin


class Arm(Struct, frozen=True):
    scenario: Scenario  # Its assertions end with those of the scored checks.
    scored: Sequence[CaseCheck]
    unscored: Sequence[CaseCheck] = ()
    skills: Sequence[str] = ()  # Those under test.

    @classmethod
    def of(cls, case: Case, scored: Sequence[CaseCheck], unscored: Sequence[CaseCheck] = ()) -> "Arm":
        assertions = case.scenario.assertions + [check.assertion for check in scored]
        skills = [name for plugin in case.subjects for name in Plugin(plugin).skill_names]
        scenario = case.scenario.asserting(assertions).with_spec(stop_at_question=True)
        if Assertion("ends_on_question", False) in assertions:  # It has no score of its own, so no waiver may hide it.
            scenario = scenario.with_spec(allow_stall=False)
        return cls(scenario, scored, unscored, skills)
