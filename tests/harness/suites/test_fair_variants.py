"""Variants differ only in what is compared."""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from askgate.harness.events import Fault
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.suites.rounds import run_rounds
from askgate.harness.suites.summary import summarize
from askgate.harness.suites.trials import trial_result
from tests.kit import evals as made_up
from tests.kit import wait_until
from tests.kit.hosts import hosts_path
from tests.kit.model import replies_held, scripted_model, write_script
from tests.kit.repositories import commit, contents, git
from tests.kit.runs import DONE, login
from tests.kit.suites import LOAD, SKILL, as_run, case_files, evaluate, plan, write_files, write_shop


def scores(finished):
    return [result["score"] for result in finished.json["results"]]


def hook(command):
    handlers = [{"hooks": [{"type": "command", "command": command}]}]
    return {"hooks/hooks.json": {"hooks": {"SessionStart": handlers}}}


def random_repository(chance, top):
    """A clean repository with a plugin, and the paths from the plugin that must be readable."""
    repository = top / chance.choice(["repo", "my repo", "it's é$x"])
    inside = chance.choice(["", "plugins/shop", "a b/sh'op"])
    plugin = write_files(repository / inside, {".claude-plugin/plugin.json": {"name": "shop"}} | case_files("one"))
    write_files(plugin, {"skills/report/SKILL.md": SKILL, "lib/a.js": "lib"})
    write_files(repository, {".gitignore": "node_modules/\n*.bin\n.env\nbuilt\n", "shared/x y.txt": "shared"})
    commit(repository, {})
    needed = []

    def link(name, end, *, is_absolute=False):
        (plugin / name).parent.mkdir(parents=True, exist_ok=True)
        (plugin / name).symlink_to(end if is_absolute else os.path.relpath(end, (plugin / name).parent))

    for feature in chance.sample(range(9), chance.randint(3, 9)):
        match feature:
            case 0:
                write_files(plugin, {"node_modules/dep/index.js": "dep"})
                link("node_modules/own", plugin / "lib")
                needed += ["node_modules/dep/index.js", "node_modules/own/a.js"]
            case 1:
                write_files(plugin, {"lib/rates.bin": "rates", ".env": "TOKEN=not-for-a-copy"})
                needed += ["lib/rates.bin"]
            case 2:
                link("common", repository / "shared", is_absolute=chance.random() < 0.5)
                needed += ["common/x y.txt"]
            case 3:
                link("skills/report/made", write_files(repository / "built", {"out.txt": "built"}))
                needed += ["skills/report/made/out.txt"]
            case 4:
                library = commit(top / "library", {"tool.sh": "tool", ".gitignore": "cache"})
                git(repository, "submodule", "add", "-q", library, os.path.join(inside, "vendor"))
                write_files(plugin, {"vendor/cache/c": "cache"})
                needed += ["vendor/tool.sh", "vendor/cache/c"]
            case 5:
                link("far", write_files(top / "elsewhere", {"far.txt": "far"}))
                needed += ["far/far.txt"]
            case 6:
                link("nowhere", plugin / "missing")
                link("circle", plugin / "circle")
            case 7:
                (plugin / "scratch").mkdir()
                needed += ["scratch"]
            case 8:
                link("note.txt", repository / "shared/x y.txt")
                needed += ["note.txt"]
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "more", "--allow-empty")
    return repository, plugin, needed


class FileReader:
    """Stands in for the agent. A trial passes if its plugin is whole, and one arm meets faults."""

    spent_usd = 0.0

    def __init__(self, chance, needed, faulty):
        self._chance, self._needed, self._faulty = chance, needed, faulty

    def run(self, trials):
        for trial in trials:
            (copy,) = map(Path, as_run(trial.case).plugins)
            assert not (copy / ".env").exists() and not (copy / "evals").exists()
            if trial.variant.name == self._faulty and trial.number > 1 and self._chance.random() < 0.5:
                yield trial, trial_result(trial, result_without_a_run("one", Fault("runtime", "rate limit")))
            else:
                works = all((copy / name).exists() for name in self._needed) and " " not in str(copy)
                fields = {"score": float(works), "number": trial.number}
                result = made_up.trial("one", trial.variant.name, **fields)
                result.case_digest = trial.case.digest
                yield trial, result


@pytest.mark.parametrize("seed", range(12))
def test_a_variant_against_itself_is_never_better_or_worse(tmp_path, seed):
    chance = random.Random(seed)
    repository, plugin, needed = random_repository(chance, tmp_path)
    runs_root = chance.choice([tmp_path / "state folder", repository / "built/runs"])
    git(tmp_path, "clone", "-q", "--recurse-submodules", repository, "clone")
    if (built := repository / "built").exists():
        shutil.copytree(built, tmp_path / "clone/built")
    first = run_rounds(plan(plugin, runs=8, runs_root=runs_root), FileReader(chance, needed, None))
    before, folder = contents(plugin / "lib"), tmp_path / "clone" / plugin.relative_to(repository)
    for against in ("git:HEAD", folder, "model:same", made_up.save(tmp_path / "old.json", first)):
        planned = plan(plugin, against=str(against), runs=8, runs_root=runs_root)
        faulty = chance.choice(["candidate", "baseline"])
        summary = summarize(run_rounds(planned, FileReader(chance, needed, faulty)))
        assert (summary.candidate.score, summary.baseline.score, summary.comparison.verdict) == (1, 1, "unclear")
        if against == "git:HEAD":
            assert any("has the same files" in note for note in planned.rows[0].notes)
    assert contents(plugin / "lib") == before


@pytest.mark.agent
def test_ignored_files_and_a_state_folder_with_a_space_break_neither_variant(askgate):
    files = hook("sh ${CLAUDE_PLUGIN_ROOT}/node_modules/start.sh") | {"node_modules/start.sh": "echo HOOK-RAN"}
    plugin = write_shop(askgate.cwd / "my plugins", files | case_files("one") | {".gitignore": "node_modules"})
    commit(plugin, {})
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        flags = ("--against", "git:HEAD", "--runs", 1, "--output-format", "json")
        done = askgate("--run-dir", "Application Support", "eval", plugin, *flags, env=login(model))
    assert ["HOOK-RAN" in json.dumps(request) for request in model.requests] == [True, True]
    assert "has the same files" in done.stderr
    assert json.loads(Path(done.json["results"][0]["outDir"], "spec.json").read_text())["plugins"] == [str(plugin)]


@pytest.mark.parametrize(
    ("prompt", "sent"), [("/shop:report my export", "my export"), ("/compact now", "/compact now")]
)
def test_a_baseline_gets_no_command_that_it_lacks(tmp_path, prompt, sent):
    plugin = write_shop(tmp_path, case_files("a", prompt) | case_files("b", "/report"))
    one, bare = plan(plugin, against="without").rows
    assert [case.scenario.spec.prompt.strip() for case in one.to_run.values()] == [prompt, sent]
    assert len(bare.to_run) == 1 and "only a command" in bare.notes[0]


@pytest.mark.agent
def test_an_edit_while_the_eval_runs_has_no_effect(askgate):
    session = {"project": "../../app", "uploads": ["../../in.txt"]}
    scenario = {"prompt": "Go.", "session": session, "assert": [{"transcript_contains": "Done"}]}
    write_shop(askgate.cwd, {"evals/a.scenario.yaml": scenario})
    write_files(askgate.cwd, {"app/a.txt": "FIRST-A", "in.txt": "FIRST-B"})
    turns = [LOAD, {"shell": "cat a.txt uploads/in.txt"}, DONE]
    with scripted_model({"turns": turns}, askgate.cwd) as model, replies_held(model) as release:
        process = askgate.start("--run-dir", "runs", "eval", "shop", "--runs", 2, env=login(model))
        wait_until(lambda: model.calls)
        write_files(askgate.cwd, {"app/a.txt": "EDITED", "in.txt": "EDITED"})
        write_shop(askgate.cwd, {"skills/report/SKILL.md": SKILL + "EDITED"})
        release()
        askgate.finish(process)
    last = json.dumps(model.requests[-1])
    assert model.calls == 6 and "EDITED" not in json.dumps(model.requests)
    assert "FIRST-AFIRST-B" in last and "pennies" in last


@pytest.mark.agent
@pytest.mark.parametrize("command", [("eval", "--runs", 1), ("run",)])
def test_a_projects_cassettes_and_reports_do_not_give_the_facts_away(askgate, command):
    look = {"shell": "cat kept/* *.md uploads/*; git log -p"}
    scenario = {
        "prompt": "Go.",
        "session": {"project": "app", "uploads": ["app/given.md"]},
        "user": {"knows": {"years": "SEVEN-YEARS"}},
        "assert": [{"transcript_contains": "Done"}],
    }
    report = "<!-- askgate report 0.2.0 -->\n"
    files = {"kept/a.cassette.json": "SEVEN-YEARS", "summary.md": f"{report}SEVEN-YEARS", "README.md": "OWN-TEXT"}
    write_files(commit(askgate.cwd / "app", files), {"given.md": f"{report}GIVEN-TEXT"})
    write_files(askgate.cwd, {"a.scenario.yaml": scenario})
    with scripted_model({"turns": [look, DONE]}, askgate.cwd) as model:
        askgate(*command, "a.scenario.yaml", "--max-replies", 0, env=login(model), code=None)
    read = json.dumps(model.requests[1])
    assert "OWN-TEXT" in read and "GIVEN-TEXT" in read and "SEVEN-YEARS" not in read


def test_only_the_same_case_is_compared_with_a_saved_result(askgate):
    def saved(name, *prompts):
        suite = {"evals": [{"prompt": prompt, "assertions": ["It is done."]} for prompt in prompts]}
        planned = plan(write_files(askgate.cwd / "report", {"SKILL.md": SKILL, "evals/evals.json": suite}))
        outcome = made_up.outcome_of(
            {row.case.name: ([int(row.case.scenario.spec.prompt != "New.")], []) for row in planned.rows}
        )
        for result, row in zip(outcome.results, planned.rows, strict=True):
            result.case_digest = row.case.digest
        return made_up.save(askgate.cwd / name, outcome)

    old, new = saved("old.json", "Add.", "Round."), saved("new.json", "New.", "Add.", "Round.")
    rows = plan(askgate.cwd / "report", against=str(old)).rows
    found = [[(trial.case, trial.case_digest) for cell in row.cells.values() for trial in cell.saved] for row in rows]
    assert found == [[], *([(row.case.name, row.case.digest)] for row in rows[1:])]
    done = askgate("compare", old, new, "--output-format", "json", code=1)
    assert [case["difference"] for case in done.json["summary"]["cases"]] == [None, 0, 0]


@pytest.mark.parametrize("against", ["git:HEAD", "old"])
def test_a_new_skill_has_no_baseline_and_the_others_run(tmp_path, monkeypatch, against):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "skills/kept", {"SKILL.md": SKILL} | case_files("a"))
    shutil.copytree(commit(tmp_path / "skills", {}), "old")
    write_files(tmp_path / "skills/new", {"SKILL.md": SKILL} | case_files("b"))
    kept, new = plan(tmp_path / "skills", against=against).rows
    assert (len(kept.to_run), len(new.to_run)) == (2, 1)
    assert new.notes[0].startswith("it has no baseline")


def test_a_scenario_that_names_no_plugin_gets_the_one_around_it(tmp_path):
    plugin = write_shop(tmp_path, {"evals/a.scenario.yaml": {"prompt": "Go.", "assert": [{"file_exists": "a"}]}})
    for path in (plugin, plugin / "evals/a.scenario.yaml"):
        assert plan(path, runs_root=tmp_path / "runs").rows[0].case.subjects == [str(plugin)]


@pytest.mark.parametrize("ref", [None, "trunk"])
def test_a_project_that_holds_its_scenario_keeps_its_history_without_the_checks(tmp_path, ref):
    project = {"from": "..", "ref": ref} if ref else ".."
    scenario = {"prompt": "Go.", "session": {"project": project}, "assert": [{"file_exists": "THE-CHECK"}]}
    app = commit(tmp_path / "app", {"a.py": "1"}, "first")
    commit(app, {"tests/a.scenario.yaml": json.dumps(scenario)}, "second")
    git(app, "tag", "-am", "one", "v1")
    commit(app, {"a.py": "2", "tests/b.py": ""}, "third")
    git(app, "checkout", "-q", "--detach")
    before, planned = contents(app), plan(app)
    copy = as_run(planned.trials()[0].case).project.snapshot
    assert git(copy, "log", "--format=%s").split() == ["third", "second", "first"]
    assert (git(copy, "status", "--short"), git(copy, "ls-files").split()) == ("", ["a.py", "tests/b.py"])
    everything = subprocess.check_output(["git", "-C", copy, "cat-file", "--batch-all-objects", "--batch"])
    assert b"THE-CHECK" not in everything and contents(app) == before


@pytest.mark.agent
def test_a_scenario_inside_its_project_passes_under_run_and_eval(askgate):
    write_script(askgate.cwd, [{"shell": "git log --format=%s > log.txt"}, DONE])
    scenario = {"prompt": "Go.", "model_script": "../model-script.yaml", "session": {"project": "."}}
    scenario["assert"] = [{"command": {"run": "grep start log.txt"}}]
    commit(askgate.cwd / "app", {"a.scenario.yaml": json.dumps(scenario), "big.txt": "x" * 6_000_000})
    askgate("run", "app/a.scenario.yaml")
    result = evaluate(askgate, "app").result
    assert [path.name for path in Path(result["outDir"], "work").rglob("*.txt")] == ["log.txt"]
    askgate("report", result["outDir"], "--out", "run.html")


def test_the_judge_gets_the_baselines_text_in_every_variant(tmp_path):
    suite = {"evals": [{"prompt": "Go.", "assertions": ["It has every section."]}]}
    plugin = commit(write_shop(tmp_path, {"skills/report/evals/evals.json": suite}), {})
    write_shop(tmp_path, {"skills/report/SKILL.md": SKILL.replace("pennies", "pounds")})
    for against, word in (("git:HEAD", "pennies"), ("without", "pounds")):
        cases = plan(plugin, against=against, models=["a", "b"]).rows[0].to_run.values()
        texts = [Path(file).read_text() for case in cases for file in case.scenario.judges_skill_files]
        assert [re.findall(r"p\w+(?=\.\n$)", text) for text in texts] == [[word]] * 4


@pytest.mark.hosts
@pytest.mark.agent
def test_a_typed_skill_that_the_manifest_lists_counts_as_loaded_on_codex(askgate):
    files = {".claude-plugin/plugin.json": {"name": "p", "skills": ["./skills/docs/report"]}}
    files["evals/a.scenario.yaml"] = {"prompt": "/p:report now", "assert": [{"skill_triggered": "report"}]}
    write_files(askgate.cwd / "p", files | {"skills/docs/report/SKILL.md": SKILL})
    flags = ("--agent", "codex", "--model-script", write_script(askgate.cwd, [DONE]))
    result = evaluate(askgate, "p", *flags, env={"PATH": hosts_path("codex")}).result
    assert (result["score"], result["skillLoaded"]) == (1, True)
