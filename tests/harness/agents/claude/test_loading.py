"""A run in which the skill, its hooks or the model never took part is no pass."""

import pytest

from tests.kit.plugins import write_hooks, write_plugin
from tests.kit.projects import failures, write_project
from tests.kit.runs import DONE, call

pytestmark = pytest.mark.agent


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: Works.\n{more}---\nWork.\n"


def run(askgate, plugin, code, turns=(DONE,), prompt="Work.", **keys):
    session = {"skills": {"local": [str(plugin)]}}
    scenario = write_project(askgate.cwd / "project", list(turns), prompt=prompt, session=session, **keys)
    return askgate("run", scenario, "--output-format", "json", code=code)


def bare_skill(folder, name, text):
    (folder / name).mkdir()
    (folder / name / "SKILL.md").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def load_failures(done):
    assert {code for code, _ in failures(done)} == {"load"}
    return "\n".join(message for _, message in failures(done))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("verify", skill("verify"), "write /verify:verify"),
        ("cost", skill("cost"), "write /cost:cost"),
        ("memo", skill("other"), "see its `name`"),
        ("memo", skill("memo", "user-invocable: false\n"), "the model was never called"),
        ("memo", "Work.", "write /memo:memo"),
    ],
)
def test_a_prompt_that_misses_the_skill(askgate, tmp_path, name, text, said):
    assert said in load_failures(run(askgate, bare_skill(tmp_path, name, text), 1, prompt=f"/{name}"))


def test_a_hidden_skill_runs_by_its_full_name_only(askgate, tmp_path):
    plugin = bare_skill(tmp_path, "simplify", skill("simplify"))
    assert run(askgate, plugin, 0, prompt="/simplify:simplify").result["warnings"] == []
    done = run(askgate, plugin, 1, [call("Skill", skill="simplify"), DONE])
    assert "in place of simplify:simplify" in load_failures(done)


def test_a_short_name_that_the_agent_refuses(askgate, tmp_path):
    plugin = bare_skill(tmp_path, "release-notes", skill("release-notes"))
    turns = [call("Skill", skill="release-notes"), call("Skill", skill="release-notes:release-notes"), DONE]
    (warning,) = run(askgate, plugin, 0, turns).result["warnings"]
    assert "did not load release-notes:release-notes" in warning


@pytest.mark.parametrize(
    "text",
    [
        '---\nname: memo\ndescription: "Works.\n---\nWork.',
        "---\nname: memo\ndescription: Works.\nWork.",
        "\n" + skill("memo"),
        skill("memo").encode("utf-16"),
        "",
    ],
)
def test_broken_front_matter(askgate, tmp_path, text):
    assert "the front matter of" in load_failures(run(askgate, bare_skill(tmp_path, "memo", text), 1))


def test_what_the_agent_accepts_is_accepted(askgate, tmp_path):
    loose = "---\nname: memo\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\nWork."
    files = {
        "skills/memo/SKILL.md": "\ufeff" + loose.replace("\n", "\r\n"),
        "skills/memo/example/SKILL.md": skill("example"),
        "skills/quiet/SKILL.md": skill("quiet", "user-invocable: false\n"),
        "skills/manual/SKILL.md": skill("manual", "disable-model-invocation: true\n"),
        "skills/README.md": "The skills.",
        "agents/helper.md": loose.replace("memo", "helper"),
        "commands/plain.md": "Work.",
    }
    assert run(askgate, write_plugin(tmp_path, files), 0, prompt="/memo").result["warnings"] == []


def test_files_that_the_agent_passes_over(askgate, tmp_path):
    files = {
        "skills/lower/skill.md": skill("lower"),
        "skills/flat.md": skill("flat"),
        "skills/group/deep/SKILL.md": skill("deep"),
        "agents/helper.md": '---\nname: "helper\n---\nWork.',
        "hooks.json": {"hooks": {}},
    }
    done = run(askgate, write_plugin(tmp_path, files), 1)
    assert "lower/skill.md: name it SKILL.md" in load_failures(done)
    assert [name for name in files if name not in str(done.result["warnings"])] == ["skills/lower/skill.md"]


@pytest.mark.parametrize(
    ("hooks", "said"),
    [
        ({"UserPromptSubmit": "echo Not today. >&2; exit 2"}, "Not today."),
        ({"UserPromptSubmit": """echo '{"continue": false, "stopReason": "Not today."}'"""}, "Not today."),
        ({"SessionStart": "./no-such-hook.sh"}, "no-such-hook.sh"),
        ({"PreToolUs": "true"}, "the event is PreToolUse"),
    ],
)
def test_a_hook_that_blocks_the_prompt_or_cannot_run(askgate, tmp_path, hooks, said):
    assert said in load_failures(run(askgate, write_hooks(tmp_path, **hooks), 1))


def test_expecting_an_error_does_not_excuse_a_model_that_was_never_called(askgate, tmp_path):
    plugin = write_hooks(tmp_path, UserPromptSubmit="exit 2")
    assert "kept the user's message" in load_failures(run(askgate, plugin, 1, **{"assert": [{"result": "error"}]}))


def test_an_answer_that_a_hook_blocks_was_not_delivered(askgate, tmp_path):
    plugin = write_hooks(tmp_path, UserPromptSubmit="! grep -q Purple || exit 2")
    answers = [{"when_question": "colour", "answer": "Purple"}]
    done = run(askgate, plugin, 1, [{"say": "Which colour?"}, DONE], answers=answers)
    assert [code for code, _ in failures(done)] == ["load", "undelivered"]


def test_a_hook_that_fails_is_warned_of(askgate, tmp_path):
    done = run(askgate, write_hooks(tmp_path, Stop="echo Oops >&2; exit 1"), 0)
    assert done.result["warnings"] == ["the hook Stop failed: Oops"]


@pytest.mark.parametrize(("last", "code"), [([], 1), ([{"error": 400}], 0)])
def test_a_script_that_runs_out_is_not_the_expected_error(askgate, tmp_path, last, code):
    scenario = write_project(tmp_path, [{"shell": "true"}, *last], **{"assert": [{"result": "error"}]})
    assert ("has no turn 2" in askgate("run", scenario, code=code).stderr) == bool(code)


def test_a_later_command_need_not_call_the_model(askgate, tmp_path):
    askgate("run", write_project(tmp_path, [DONE], follow_ups=["/clear", "Again."]))


def hook(command, **keys):
    return [{"hooks": [{"type": "command", "command": command}], **keys}]


def in_project(askgate, files, code, **session):
    project = write_plugin(askgate.cwd, {f".claude/{name}": text for name, text in files.items()}, "shop")
    scenario = write_project(askgate.cwd / "p", [DONE], prompt="Work.", session={"project": str(project), **session})
    return askgate("run", scenario, "--output-format", "json", code=code)


def test_a_projects_own_skills_and_hooks_are_checked_too(askgate):
    files = {
        "skills/quote/SKILL.md": '---\nname: quote\ndescription: "Works.\n---\nWork.',
        "skills/open/SKILL.md": "---\nname: open\ndescription: Works.\nWork.",
        "skills/lower/skill.md": skill("lower"),
        "settings.json": {"hooks": {"PreToolUs": hook("true")}},
        "skills/loose/SKILL.md": "---\nname: loose\ndescription: Use when: asked\n---\nWork.",
        "skills/verify/SKILL.md": skill("verify"),
    }
    said = load_failures(in_project(askgate, files, 1, project_settings=True))
    assert [name for name in files if name in said] == list(files)[:4]


def test_project_settings_that_the_agent_drops_whole(askgate):
    settings = {"language": 3, "permissions": {"deny": ["WebFetch"]}}
    assert "settings.json: language" in load_failures(in_project(askgate, {"settings.json": settings}, 1))


def test_every_place_that_declares_a_skill_or_a_hook(askgate, tmp_path):
    files = {
        "extra/memo/SKILL.md": '---\nname: memo\ndescription: "Works.\n---\nWork.',
        "more.json": {"hooks": {"Stopp": hook("true")}},
        "skills/guard/SKILL.md": skill("guard", "hooks:\n  PreToolUs: []\n"),
    }
    matchers = ["bash", "Write|Eidt", "Bash(git:*)", "Agent|MultiEdit|NotebookRead|Grep", "Write(File)?", "*", ""]
    rest = {
        ".claude-plugin/plugin.json": {"name": "tools", "skills": "./extra", "hooks": ["./more.json"]},
        "hooks/hooks.json": {"hooks": {"PreToolUse": [hook("true", matcher=one)[0] for one in matchers]}},
    }
    done = run(askgate, write_plugin(tmp_path, files | rest), 1)
    assert [name for name in files if name not in load_failures(done)] == []
    assert [warning.split("`")[1] for warning in done.result["warnings"]] == matchers[:3]


def test_a_script_that_is_missing_or_broken_is_no_block(askgate, tmp_path):
    commands = {"Bash": "python3 missing.py", "Write": "sh missing.sh", "Read": "if then"}
    hooks = {
        "SessionStart": hook("sh ${CLAUDE_PLUGIN_ROOT}/broken.sh"),
        "PreToolUse": [hook(command, matcher=tool)[0] for tool, command in commands.items()],
    }
    plugin = write_plugin(tmp_path, {"hooks/hooks.json": {"hooks": hooks}, "broken.sh": "if then"})
    turns = [{"shell": "true"}, call("Write", file_path="a", content="a"), call("Read", file_path="a"), DONE]
    done = run(askgate, plugin, 1, turns, **{"assert": [{"hook_blocked": "Bash"}]})
    said = str(failures(done))
    assert (said.count("could not run"), "hook_blocked: Bash failed" in said) == (4, True)


@pytest.mark.parametrize(
    ("event", "command", "warning"),
    [
        ("PreToolUse", """echo '{"permissionDecision": "deny"}'""", "does not obey"),
        ("PreToolUse", """echo Checking; echo '{"decision": "block"}'""", "does not obey"),
        ("PreToolUse", """echo '{"hookSpecificOutput": {"permissionDecision": "deny"}}'""", "validation failed"),
        ("SessionStart", "exit 2", "failed"),
    ],
)
def test_a_denial_that_the_agent_does_not_obey_is_no_block(askgate, tmp_path, event, command, warning):
    checks = {"assert": [{"file_exists": "a"}, {"no_hook_blocked": True}]}
    done = run(askgate, write_hooks(tmp_path, **{event: command}), 0, [{"shell": "touch a"}, DONE], **checks)
    assert warning in done.result["warnings"][0]
