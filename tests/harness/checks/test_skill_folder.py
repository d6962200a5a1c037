"""The variables that give a `command` the folder of the skill under test."""

import shutil

import pytest

from tests.harness.checks.test_command import judged
from tests.kit.scenarios import write_plugin, write_scenario
from tests.kit.suites import evaluate, write_shop


@pytest.mark.parametrize(
    ("has_plugin", "variable", "outcome", "evidence"),
    [
        (False, "$ASKGATE_SKILL_DIR", "not checked", "it has none"),
        (True, "${ASKGATE_SKILL_DIR}", "not checked", "use $ASKGATE_SKILL_DIR_DEPLOY or $ASKGATE_SKILL_DIR_REPORT"),
        (True, "$ASKGATE_SKILL_DIR_DEPLOY", "passed", "name: deploy"),
    ],
)
def test_a_variable_names_one_skill_or_the_command_does_not_run(tmp_path, has_plugin, variable, outcome, evidence):
    plugins = [str(write_plugin(tmp_path))] * has_plugin
    (result,) = judged(tmp_path, {"run": f'cat "{variable}/SKILL.md"'}, plugins=plugins)
    assert result.outcome == outcome and evidence in result.evidence


@pytest.mark.agent
def test_each_variant_and_a_rerun_get_their_own_copy(askgate):
    shop = write_shop(askgate.cwd, {"skills/report/version.txt": "new"})
    (shutil.copytree(shop, askgate.cwd / "old") / "skills/report/version.txt").write_text("old")
    checks = [{"command": {"run": 'cat "$ASKGATE_SKILL_DIR/version.txt"', "contains": "new"}}, {"result": "success"}]
    write_scenario(askgate.cwd / "suite", checks=checks, session={"plugins": {"local_plugins": ["../shop"]}})

    def scores(*flags):
        return {result["variant"]: result["score"] for result in evaluate(askgate, "suite", *flags).json["results"]}

    assert scores("--against", "old", "--jobs", 2) == {"candidate": 1, "baseline": 0.5}
    assert scores("--against", "without", "--jobs", 2) == {"candidate": 1, "baseline": 1}
    askgate("record", "suite")
    moved = askgate.cwd / "moved"
    for name in ("shop", "suite"):
        shutil.move(askgate.cwd / name, moved / name)
    askgate("replay", "--rerun", "suite", cwd=moved)
    (moved / "shop/skills/report/version.txt").write_text("edited")
    assert 'its output ends "edited"' in askgate("replay", "--rerun", "suite", cwd=moved, code=1).stderr
