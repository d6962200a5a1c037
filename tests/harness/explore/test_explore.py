import json
import shutil

import pytest

from tests.kit import ROOT, wait_until
from tests.kit.model import scripted_model
from tests.kit.projects import write_project
from tests.kit.repositories import write_files
from tests.kit.runs import DONE, FORMAT, PARTS, login

pytestmark = [pytest.mark.agent, pytest.mark.slow]

THREE = [{"ask": {"question": f"{topic}?", "options": ["Yes", "No"]}} for topic in ("Cover", "Index", "Print")]
SUMMARY = {"say": "Got {{answer:Cover?}} {{answer:Index?}} {{answer:Print?}}."}
ONE_BAD_PATH = {"assert": [{"transcript_not_contains": "No Yes No"}]}


@pytest.fixture
def explore(askgate, tmp_path):
    def run(turns, *flags, code=0, **keys):
        scenario = write_project(tmp_path, turns, model_script=None, **keys)
        with scripted_model({"turns": turns}, tmp_path) as model:
            command = ["explore", scenario, "--out", "out", "--output-format", "json", *flags]
            return askgate(*command, env=login(model), code=code), model

    return run


def routes(done, outcome=None):
    leaves = [leaf for leaf in done.json["summary"]["leaves"] if outcome in (None, leaf["outcome"])]
    return [" ".join("+".join(fork["chosen"]) for fork in leaf["path"]) for leaf in leaves]


def test_every_path_costs_only_what_follows_its_fork_and_replays_alike(askgate, explore, tmp_path):
    done, model = explore(
        [*THREE, SUMMARY], "--strategy", "all", "--jobs", 2, "--html", "tree.html", code=1, **ONE_BAD_PATH
    )
    assert (len(set(routes(done))), routes(done, "failed"), model.calls) == (8, ["No Yes No"], 15)
    assert (done.json["summary"]["modelCalls"], done.json["summary"]["callsSaved"]) == (15, 17)
    assert "└─ No  ✗ transcript_not_contains" in done.stderr
    assert "Print?" in (tmp_path / "tree.html").read_text()
    verdicts = {result["name"]: result["verdict"]["pass"] for result in done.json["results"]}
    for flags in ([], ["--rerun", "--jobs", 2]):
        again = askgate("replay", "out", "--strict", "--output-format", "json", *flags, code=1).json["results"]
        assert {result["name"]: result["verdict"]["pass"] for result in again} == verdicts


def test_each_covers_every_option_in_fewer_leaves(explore):
    done, _ = explore([*THREE, SUMMARY])
    assert routes(done) == ["Yes Yes Yes", "No No No"]
    assert "6 of 6 options covered" in done.stderr
    assert {way["reason"] for way in done.json["summary"]["leftOut"]} == {"its option is covered on another branch"}


def test_rules_stay_pinned_and_a_multi_select_is_tried_alone_and_whole(askgate, explore, tmp_path):
    rules = [{"when_question": "format", "choose": "PDF"}]
    done, _ = explore([{"ask": [FORMAT, PARTS]}, DONE], answers=rules)
    assert routes(done) == ["Summary", "Costs", "Risks", "Summary+Costs+Risks"]
    reworded = [{"ask": [FORMAT, PARTS | {"question": "What shall it hold?"}]}, DONE]
    with scripted_model({"turns": reworded}, tmp_path) as model:
        askgate("run", "out/report-2.scenario.yaml", env=login(model))
    assert '"Which format?"="PDF", "What shall it hold?"="Costs"' in model.received


def test_a_follow_up_is_found_only_on_its_branch(explore):
    follow_up = {"branch": "Cover?", "cases": {"No": [{"ask": FORMAT}]}, "otherwise": []}
    assert routes(explore([THREE[0], follow_up, DONE])[0]) == ["Yes", "No Markdown", "No PDF", "No HTML"]


def test_a_yes_on_one_branch_covers_no_other_question(explore):
    by_cover = {"branch": "Cover?", "cases": {"Yes": [THREE[1]], "No": [THREE[2]]}}
    done, _ = explore([THREE[0], by_cover, DONE])
    assert sorted(routes(done)) == ["No No", "No Yes", "Yes No", "Yes Yes"]
    assert "6 of 6 options covered" in done.stderr


def test_a_skill_that_keeps_asking_is_cut_off(explore):
    done, _ = explore([*THREE, DONE], "--max-depth", 1, code=1)
    assert routes(done, "cut") == ["Yes", "No"]
    assert "cut off after 1 question" in done.stderr
    assert routes(explore([*THREE, DONE])[0], "passed") == ["Yes Yes Yes", "No No No"]


def test_a_beginning_that_does_not_rerun_is_reported_and_the_rest_goes_on(explore, tmp_path):
    # The script fails in the second run only: a plugin's hook counts the runs for it.
    count = {"hooks": [{"type": "command", "command": f"echo >> {tmp_path}/counter/runs"}]}
    write_files(tmp_path, {"counter/hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [count]}})})
    turns = [{"shell": "sh {{skill_dir}}/total.sh"}, {"ask": FORMAT}, DONE]
    done, model = explore(turns, "--plugin", "counter", script=f"test $(wc -l < {tmp_path}/counter/runs) != 2", code=1)
    assert (routes(done, "diverged"), routes(done, "passed")) == (["PDF"], ["Markdown", "HTML"])
    assert "did not rerun the same way: a call that worked now fails" in done.stderr
    assert model.calls == 4


def test_the_limits_hold_and_are_reported(explore):
    done, _ = explore([*THREE, SUMMARY], "--strategy", "all", "--max-branches", 2, "--jobs", 2)
    assert len(routes(done)) == 2
    assert "left out: the limit of 2 branches" in done.stderr
    budget = done.json["summary"]["spentUsd"] * 1.8
    done, _ = explore([*THREE, SUMMARY], "--strategy", "all", "--max-budget-usd", budget, "--jobs", 2)
    assert 2 < len(routes(done)) < 8
    assert done.json["summary"]["spentUsd"] <= budget
    assert "(--max-budget-usd)" in done.stderr


def test_a_killed_exploration_repeats_no_finished_branch(askgate, tmp_path):
    turns = [*THREE[:2], DONE]
    scenario, index = write_project(tmp_path, turns, model_script=None), tmp_path / "out/exploration.json"
    command = ["explore", scenario, "--strategy", "all", "--out", "out", "--output-format", "json"]
    third_hangs = {"branch": "Index?", "cases": {"No": [DONE | {"delay_ms": 600_000}]}, "otherwise": [DONE]}
    with scripted_model({"turns": [*THREE[:2], third_hangs]}, tmp_path) as model:
        first = askgate.start(*command, env=login(model))
        wait_until(lambda: '"Index?"="No"' in model.received)
        assert "another exploration is running" in askgate(*command, env=login(model), code=2).stderr
        first.kill()
        askgate.finish(first, -9)
    finished = {leaf["result"]["runId"] for leaf in json.loads(index.read_text())["leaves"]}
    with scripted_model({"turns": turns}, tmp_path) as model:
        done = askgate("--run-dir", "resumed", *command, env=login(model))
    assert finished < {result["runId"] for result in done.json["results"]}
    assert (len(finished), len(list((tmp_path / "resumed").iterdir()))) == (2, 2)
    (tmp_path / "report/SKILL.md").write_text("Other instructions.")
    assert "changed since the exploration" in askgate(*command, code=2).stderr


def test_a_leaf_is_grown_again_if_its_agent_failed_or_its_cassette_is_gone(explore, tmp_path):
    assert routes(explore([{"error": 400}], code=1)[0], "failed") == [""]
    assert routes(explore([THREE[0], DONE], "--max-branches", 1)[0], "passed") == ["Yes"]
    (tmp_path / "out/cassettes/report-1.cassette.json").unlink()
    assert routes(explore([THREE[0], DONE])[0], "passed") == ["Yes", "No"]


def test_a_label_that_holds_the_runs_path_stays_one_option(askgate, tmp_path):
    where = {"question": "Where?", "options": ["Nowhere", "{{workspace}}/outputs"]}
    scenario = write_project(tmp_path, [{"ask": where}, THREE[0], DONE])
    told = askgate("explore", scenario, "--strategy", "all", "--out", "out").stderr
    assert (told.count("Cover?"), "4 of 4 options covered" in told) == (2, True)
    askgate("replay", "out/cassettes/report-2-2.cassette.json", "--rerun")
    askgate("run", "out/report-2-2.scenario.yaml")


def test_a_changed_input_is_seen_and_a_harmless_change_is_not(askgate, explore, tmp_path):
    (tmp_path / "costs.csv").write_text("tea,1")
    keys = {"session": {"skills": {"local": ["report"]}, "uploads": ["costs.csv"]}}
    explore([THREE[0], DONE], **keys)
    (tmp_path / "report/CHANGELOG.md").write_text("# 1.1")
    assert explore([THREE[0], DONE], **keys)[1].calls == 0
    assert "a key of the scenario" in explore([THREE[0], DONE], code=2, **keys, **ONE_BAD_PATH)[0].stderr
    (tmp_path / "costs.csv").write_text("tea,2")
    assert "(costs.csv)" in explore([THREE[0], DONE], code=2, **keys)[0].stderr


def test_strict_fails_only_for_what_a_limit_left_out(explore):
    done, _ = explore([*THREE[:2], DONE], "--strict", "--max-branches", 1, code=1)
    assert (routes(done, "passed"), done.json["ok"]) == (["Yes Yes"], False)
    assert explore([*THREE[:2], DONE], "--strict")[0].json["summary"]["leftOut"]


def test_an_exploration_of_version_1_resumes(askgate, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/formats/harness-1", tmp_path, dirs_exist_ok=True)
    command = ["explore", "report.scenario.yaml", "--out", "explored", "--output-format", "json"]
    for _ in range(2):  # The second time, the index is of today's version and one leaf is not.
        first, _second = askgate(*command).json["results"]
        assert first["runId"] in (ROOT / "tests/fixtures/formats/harness-1/explored/exploration.json").read_text()
    (tmp_path / "report/build.sh").write_text("exit 1")
    assert "(build.sh)" in askgate(*command, code=2).stderr


def test_version_1_knows_its_uploads_by_their_copies(askgate, tmp_path):
    (tmp_path / "costs.csv").write_text("tea,1")
    scenario = write_project(tmp_path, [DONE], prompt="Go", session={"uploads": ["costs.csv"]})
    askgate("explore", scenario, "--out", "out")
    cassette = tmp_path / "out/cassettes/report.cassette.json"
    cassette.write_text(json.dumps(json.loads(cassette.read_text()) | {"version": 1, "seen": None}))
    askgate("explore", scenario, "--out", "out")
    (tmp_path / "costs.csv").write_text("tea,2")
    assert "(uploads/costs.csv)" in askgate("explore", scenario, "--out", "out", code=2).stderr
