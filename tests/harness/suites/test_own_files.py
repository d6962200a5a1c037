"""A variant has its own version of the skill and no other, and is scored only on what every variant can pass."""

import shutil
import subprocess
from pathlib import Path

import pytest

from askgate.harness.suites.digests import trial_digest
from tests.kit.repositories import commit, git
from tests.kit.suites import SKILL, as_run, case_files, plan, write_files, write_shop

EDITED = SKILL.replace("pennies", "pounds")
DONE = {"transcript_contains": "Done"}


def scenario(*checks, **session):
    return {"prompt": "Go.", "session": session, "assert": list(checks or [DONE])}


def given_to(case):
    """The text of all that a run's workspace is filled with, and of all that git stores there."""
    spec = as_run(case)
    copies = [*(folder.snapshot for folder in spec.folders), spec.project and spec.project.snapshot]
    tops = [Path(top) for top in (*spec.uploads, *spec.add_dirs, *(file.source for file in spec.files), *copies) if top]
    text = b" ".join(file.read_bytes() for top in tops for file in (top, *top.rglob("*")) if file.is_file())
    for top in (top for top in tops if (top / ".git").exists()):
        text += subprocess.check_output(["git", "-C", top, "cat-file", "--batch-all-objects", "--batch"])
    return {word for word in ("pennies", "pounds", "stale", "FIXTURE") if word.encode() in text}


def given(path, against):
    return [given_to(case) for case in plan(path, against=against).rows[0].to_run.values()]


@pytest.mark.parametrize(
    "session",
    [
        {"uploads": ["../SKILL.md", "in.txt"]},
        {"files": [{"from": "..", "to": "guide"}, {"from": "in.txt", "to": "in.txt"}]},
        {"folders": [".."]},
        {"folders": ["../.."]},
        {"add_dirs": ["../references"], "uploads": ["in.txt"]},
        {"project": ".."},
        {"project": "../../.."},
        {"project": {"from": "../../..", "ref": "HEAD"}},
    ],
)
def test_the_skills_files_come_from_each_variant_and_a_fixture_is_the_cases(tmp_path, session):
    files = {"SKILL.md": SKILL, "references/a.md": "pennies", "evals/in.txt": "FIXTURE"}
    skill = write_files(tmp_path / "app/skills/report", files | {"evals/a.scenario.yaml": scenario(**session)})
    commit(tmp_path / "app", {})
    before = plan(skill, against="git:HEAD").rows[0]
    write_files(skill, {"SKILL.md": EDITED, "references/a.md": "pounds"})
    fixture = {"FIXTURE"} if "in.txt" in str(session) else set()
    found = [
        words - {"FIXTURE"} | words & fixture for against in ("git:HEAD", "without") for words in given(skill, against)
    ]
    assert found == [{"pounds", *fixture}, {"pennies", *fixture}, {"pounds", *fixture}, fixture]
    after = plan(skill, against="git:HEAD").rows[0]
    assert before.case.digest == after.case.digest
    if "uploads" in session:  # So `--resume` keeps the baseline.
        assert len({trial_digest(list(row.to_run.values())[1], {}) for row in (before, after)}) == 1


def test_a_baseline_is_not_told_of_files_that_it_lacks(tmp_path):
    def case(prompt, *files):
        return {"prompt": prompt, "files": files, "assertions": ["It is done."]}

    suite = [
        case("Go.", "SKILL.md", "tests/in.csv", "references/new.md"),
        case("Go.", "SKILL.md"),
        case("Sum a.csv", "a.csv"),
    ]
    skill = commit(write_files(tmp_path / "report", {"SKILL.md": SKILL, "tests/in.csv": "1", "a.csv": "1"}), {})
    write_files(skill, {"references/new.md": "new", "evals/evals.json": suite})
    prompts = {
        against: [
            [case.scenario.spec.prompt for case in row.to_run.values()][1:] for row in plan(skill, against=against).rows
        ]
        for against in ("without", "git:HEAD")
    }
    assert prompts["without"] == [["Go.\n\nInput files: tests/in.csv"], ["Go."], []]
    assert prompts["git:HEAD"][0] == ["Go.\n\nInput files: SKILL.md, tests/in.csv"]


@pytest.mark.parametrize("place", [".claude/skills/report", "web/.agents/skills/renamed", "link"])
def test_a_copy_of_the_skill_in_the_project_stands_in_for_no_variant(tmp_path, place):
    app = write_files(tmp_path / "app", {".claude/skills/other/SKILL.md": "FIXTURE"})
    skill = write_files(
        tmp_path / "a/b/report", {"SKILL.md": SKILL, "evals/a.scenario.yaml": scenario(project=str(app))}
    )
    copy = write_files(app / place, {"SKILL.md": SKILL.replace("pennies", "stale")})
    if place == "link":
        shutil.rmtree(copy)
        (app / ".claude/skills/report").symlink_to(skill)
    commit(app, {})
    assert given(skill, "without") + given(skill, None) == [{"FIXTURE"}] * 3


def test_a_project_at_a_commit_has_the_skill_as_it_is_now_also_without_a_baseline(tmp_path):
    case = scenario(project={"from": "../../../..", "ref": "HEAD"})
    skill = write_files(tmp_path / "app/.claude/skills/report", {"SKILL.md": SKILL, "evals/a.scenario.yaml": case})
    commit(tmp_path / "app", {})
    write_files(skill, {"SKILL.md": EDITED})
    assert given(skill, None) == [{"pounds"}]


def test_no_snapshot_holds_a_record_of_the_checks(tmp_path):
    records = ["report-workspace/iteration-1/eval-1/eval_metadata.json", "gone/evals/evals.json"]
    files = {f"skills/{name}": "THE-CHECK" for name in records} | {"skills/my-workspace/notes.md": "kept"}
    plugin = commit(write_shop(tmp_path, files | case_files("a")), {})
    shutil.rmtree(plugin / "skills/gone")
    for case in plan(plugin, against="git:HEAD").rows[0].to_run.values():
        names = {file.name for file in Path(as_run(case).plugins[0]).rglob("*.*")}
        assert names == {".claude-plugin", "plugin.json", "SKILL.md", "notes.md"}


def test_a_check_that_only_the_skill_can_pass_is_not_scored(tmp_path):
    unfair = [
        *({key: "report"} for key in ("skill_triggered", "skill_available")),
        *({key: "Skill"} for key in ("tool_called", "tool_no_error")),
        {"should_trigger": {"skills": ["report"]}},
        {"skill_tool_used": {"skill": "report", "tool": "Bash"}},
        {"tool_called": {"tool": "Bash", "input": {"command": r"total\.py"}}},
        {"grader_tool_used": {"tool": "Skill"}},
        {"grader_tool_order": {"before": "Read", "after": {"tool": "Skill"}}},
        {"grader_regex": {"pattern": "Launching skill", "target": "trace"}},
        {"subagent_dispatched": "auditor"},
    ]
    fair = [
        DONE,
        {"no_skill_triggered": "report"},
        *({"tool_called": tool} for tool in ("Bash", "Skill|Read")),
        {"tool_not_called": "Skill"},
        {"grader_tool_used": {"tool": "Skill", "min": 0, "max": 0}},
    ]
    files = {"evals/a.scenario.yaml": scenario(*unfair, *fair), "evals/b.scenario.yaml": scenario(*unfair)}
    plugin = write_shop(tmp_path, files | {"skills/report/scripts/total.py": "", "agents/auditor.md": "Audit."})
    mixed, only = plan(plugin, against="without").rows
    candidate, baseline = mixed.to_run.values()
    assert [check.scored for check in candidate.checks] == [False] * len(unfair) + [True] * len(fair)
    assert len(baseline.checks) == len(fair)
    assert only.notes == ["it has no baseline: only the skill can pass its checks"]


@pytest.mark.parametrize("against", ["git:HEAD", "old"])
@pytest.mark.parametrize("kept", ["name", "suite", "nothing"])
def test_a_moved_skill_is_compared_with_its_former_self(tmp_path, monkeypatch, against, kept):
    monkeypatch.chdir(tmp_path)
    skills = write_files(tmp_path / "repo", {"other/SKILL.md": "Other.", ".gitignore": "node_modules"})
    write_files(skills / "reporter", {"SKILL.md": SKILL} | case_files("a"))
    shutil.copytree(commit(skills, {}), "old")
    git(skills, "mv", "reporter", "moved")
    files = {"SKILL.md": f"---\nname: {'report' if kept == 'name' else 'new'}\n---\n", "node_modules/a.js": ""}
    graders = {"done": {"type": "file_exists", "path": "other.txt"}}
    write_files(skills / "moved", files | ({} if kept == "suite" else case_files("a", "Quite another job.", graders)))
    _, *baselines = plan(skills, against=against).rows[0].to_run.values()
    assert len(baselines) == (kept != "nothing")
    for case in baselines:
        copy = Path(as_run(case).plugins[0])
        assert (copy / "SKILL.md").read_text() == SKILL
        assert {path.name for path in copy.iterdir()} == {"SKILL.md", "node_modules"}


def test_a_skill_that_was_renamed_in_its_plugin_loads_in_the_baseline_by_its_former_name(tmp_path):
    checks = {"skill_triggered": "digest"}, {"should_trigger": {"skills": ["digest"]}}
    plugin = commit(write_shop(tmp_path, {"evals/a.scenario.yaml": scenario(*checks)}), {})
    git(plugin, "mv", "skills/report", "skills/digest")
    write_files(plugin, {"skills/digest/SKILL.md": SKILL.replace("name: report", "name: digest")})
    candidate, baseline = plan(plugin, against="git:HEAD").rows[0].to_run.values()
    pattern, trigger = baseline.scenario.assertions
    assert (pattern.value, trigger.value.skills) == ("digest|report", ["digest", "report"])
    assert [check.label for check in baseline.checks] == [check.label for check in candidate.checks]
