from pathlib import Path

import pytest

from askgate.errors import UsageError
from askgate.harness.agents.acp.skills import invoked_skill, parts_left_out, place_skills
from askgate.harness.sandbox.view import View


def make_skill(folder, name):
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\ndescription: x\nname: {name}\n---\nBody\n")
    return folder


def test_a_skill_is_placed_under_its_own_name_without_the_run_inside_it(tmp_path):
    skill = make_skill(tmp_path / "checkout", "report")
    workspace = skill / "runs" / "1" / "work"
    workspace.mkdir(parents=True)
    assert place_skills((skill,), workspace, View()) == ["report"]
    assert [path.name for path in (workspace / ".agents/skills/report").iterdir()] == ["SKILL.md"]


def test_a_name_that_is_no_folder_name_gives_way_to_the_folder(tmp_path):
    assert place_skills((make_skill(tmp_path / "report", "../up"),), tmp_path / "work", View()) == ["report"]


def test_a_name_may_be_quoted_and_have_a_comment(tmp_path):
    assert place_skills((make_skill(tmp_path / "checkout", "'report'  # Short."),), tmp_path / "work", View()) == [
        "report"
    ]


def test_two_skills_of_one_name_are_refused(tmp_path):
    skills = (make_skill(tmp_path / "a", "report"), make_skill(tmp_path / "b", "report"))
    with pytest.raises(UsageError, match="both named 'report'"):
        place_skills(skills, tmp_path / "work", View())


def test_a_plugin_without_skills_is_refused_and_its_hooks_are_reported(tmp_path):
    (tmp_path / "hooks").mkdir()
    assert parts_left_out((tmp_path,)) == [tmp_path / "hooks"]
    with pytest.raises(UsageError, match="holds no skill"):
        place_skills((tmp_path,), tmp_path / "work", View())


@pytest.mark.parametrize(
    ("prompt", "invoked"),
    [("/kit:report now", ("report", " now")), ("/report", ("report", "")), ("/report/a", None), ("/x", None)],
)
def test_only_a_leading_command_for_a_placed_skill_invokes_it(prompt, invoked):
    assert invoked_skill(prompt, ["report"]) == invoked


@pytest.mark.hosts
def test_broken_front_matter_fails_the_run(skill):
    (skill.plugin / "skills/report/SKILL.md").write_text("---\nname: report\ndescription: Works.\nWork.")
    (failure,) = skill.on("codex", turns=[{"say": "Done."}], code=1).result["verdict"]["failures"]
    assert (failure["code"], "report/SKILL.md is broken" in failure["message"]) == ("load", True)


@pytest.mark.hosts
def test_a_skill_that_the_manifest_lists_is_placed_for_codex(skill):
    (skill.plugin / "skills/docs").mkdir()
    (skill.plugin / "skills/report").rename(skill.plugin / "skills/docs/report")
    (skill.plugin / ".claude-plugin").mkdir(exist_ok=True)
    (skill.plugin / ".claude-plugin/plugin.json").write_text('{"name": "kit", "skills": ["./skills/docs/report"]}')
    result = skill.on("codex", turns=[{"say": "Done."}]).result
    assert (Path(result["outDir"]) / "work/.agents/skills/report/SKILL.md").is_file()
