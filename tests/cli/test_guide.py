import pytest

from askgate.sensor.prompts.guide import BEGIN, callout

SKILL = "---\nname: deploy\ndescription: Ships it\n---\n\n# Deploy\n\nAsk where to.\n"


@pytest.fixture
def skill(tmp_path):
    path = tmp_path / "skills/deploy/SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text(SKILL)
    return path


def test_apply_puts_the_callout_under_the_title_once(askgate, skill):
    assert "missing" in askgate("guide", "check", "skills", code=1).stdout
    assert "added" in askgate("guide", "apply", "skills").stdout
    assert "current" in askgate("guide", "apply", skill).stdout
    askgate("guide", "check", "skills")
    assert skill.read_text() == SKILL.replace("# Deploy\n", f"# Deploy\n\n{callout()}")


def test_a_drifted_callout_is_found_and_refreshed_where_it_is(askgate, skill):
    skill.write_text(f"{SKILL}\n{callout().replace('Never', 'Seldom')}\nThe end.\n")
    assert "drifted" in askgate("guide", "check", skill, code=1).stdout
    askgate("guide", "apply", skill)
    assert skill.read_text() == f"{SKILL}\n{callout()}\nThe end.\n"


def test_a_file_from_windows_stays_one(askgate, skill):
    skill.write_text(SKILL, encoding="utf-8-sig", newline="\r\n")
    askgate("guide", "apply", skill)
    askgate("guide", "check", skill)
    assert skill.read_bytes().startswith(b"\xef\xbb\xbf---\r\nname")
    assert skill.read_bytes().count(b"\n") == skill.read_bytes().count(b"\r\n")


def test_a_callout_in_a_code_block_is_only_a_quotation(askgate, skill):
    skill.write_text(f"{SKILL}\n```\n{callout()}```\n")
    assert "missing" in askgate("guide", "check", skill, code=1).stdout


def test_a_lone_marker_stops_the_command_before_any_file_changes(askgate, skill, tmp_path):
    (tmp_path / "other.md").write_text(f"# Other\n{BEGIN}\nMy own words.\n")
    assert "other.md:2" in askgate("guide", "apply", skill, "other.md", code=2).stderr
    assert skill.read_text() == SKILL


def test_a_folder_without_prompts_does_not_pass(askgate):
    assert "no SKILL.md" in askgate("guide", "check", ".", code=2).stderr


def test_a_linked_skill_is_checked_too_and_each_file_once(askgate, skill, tmp_path):
    shared = tmp_path / "shared/SKILL.md"
    shared.parent.mkdir()
    shared.write_text(SKILL)
    (tmp_path / "skills/linked").symlink_to(shared.parent)
    (shared.parent / "loop").symlink_to(tmp_path / "skills")
    askgate("guide", "apply", skill)
    checked = askgate("guide", "check", "skills", skill, code=1).stdout
    assert checked == "skills/deploy/SKILL.md: current\nskills/linked/SKILL.md: missing\n"


@pytest.mark.parametrize(
    "start",
    ["Ship the build\nto staging.\n", "## Ship\n", "---\nmodel: opus\n---\n\nShip it.\n", "Run:\n```\na\n\nb\n```\n"],
)
def test_a_command_without_a_description_keeps_its_first_line(askgate, skill, start):
    skill.write_text(f"{start}\nAsk where to.\n")
    askgate("guide", "apply", skill)
    askgate("guide", "check", skill)
    assert skill.read_text() == f"{start}\n{callout()}\nAsk where to.\n"
