"""`askgate improve` on made-up scores and a made-up writer."""

from askgate.harness.authoring.experiment import Experiment
from askgate.harness.authoring.improvement import Improver
from askgate.harness.authoring.memory import Memory
from askgate.harness.authoring.revisions import Replacement, Revision
from askgate.harness.authoring.versions import ORIGINAL, SkillVersion
from tests.kit.evals import MadeUpRunner, plan_of

START = "Do the work."


def adding(words):
    """A revision that puts the words into the skill."""
    return Revision(f"It lacked {words}", [Replacement("SKILL.md", START, f"{START} {words}")])


def made_up_search(cases, score, revise, *, max_runs=100, memory=None, fields=lambda text: {}):
    """The search, not yet started, and its trials. `score` gets a case's number and the text of the skill."""
    texts = {}

    def case_on(case, version):
        texts[version.label] = version.texts["SKILL.md"]
        return case

    class Runner(MadeUpRunner):
        def run(self, trials):
            for planned, result in super().run(trials):
                for name, value in fields(texts[planned.variant]).items():
                    setattr(result, name, value)
                result.run_id = str(id(result))
                yield planned, result

    runner = Runner(lambda planned: score(int(planned.case.name), texts[planned.variant]))
    experiment, original = Experiment(runner, case_on, max_runs), SkillVersion(ORIGINAL, {"SKILL.md": START})
    listed = [row.case for row in plan_of(cases).rows]
    return Improver(original, listed, experiment, revise, memory or Memory()), experiment
