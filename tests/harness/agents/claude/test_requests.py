"""What the agent wants a person to decide reaches one, with all that the person needs."""

import json
from pathlib import Path

import pytest

from tests.kit.plugins import write_hooks, write_plugin
from tests.kit.runs import DONE, call, finished_run, live_run

pytestmark = pytest.mark.agent

WRITES = call("Write", file_path="outputs/a", content="a")
TOUCHES = {"shell": "touch outputs/b"}


def asking_hook(folder, **reason):
    output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask", **reason}}
    return "--plugin", write_hooks(folder, PreToolUse=f"echo '{json.dumps(output)}'")


def policy(folder, *rules):
    (folder / "rules.yaml").write_text(json.dumps(rules))
    return "--answer-policy", "rules.yaml"


def made(done):
    return sorted(file.name for file in Path(done.result["outDir"], "work/outputs").iterdir())


def test_a_hooks_ask_goes_to_the_channel_with_its_reason(askgate, tmp_path):
    with live_run(askgate, [TOUCHES, DONE], *asking_hook(tmp_path, permissionDecisionReason="Live data.")) as run:
        assert run.gate(1)["reason"] == "Live data."
        run.answer(1, "--deny")
        done = run.finish()
    assert made(done) == []
    askgate("report", done.result["outDir"], "--out", "page.html")
    assert "Live data." in (tmp_path / "page.html").read_text()


def test_a_hooks_ask_is_answered_by_a_rule_and_never_by_the_policy(askgate, tmp_path):
    rules = policy(tmp_path, {"when_tool": "Write", "decide": "allow"})
    done, _ = finished_run(askgate, [WRITES, TOUCHES, DONE], *asking_hook(tmp_path), *rules)
    assert (made(done), done.result["refusedUnasked"]) == (["a"], ["Bash touch outputs/b"])


@pytest.mark.parametrize("denies_later", [False, True])  # Then askgate's own hook asks too.
def test_an_ask_rule_of_the_project_goes_to_the_channel(askgate, tmp_path, denies_later):
    settings = {"permissions": {"ask": ["Bash(touch:*)", "Edit(outputs/**)"]}}
    flags = ["--project", write_plugin(tmp_path, {".claude/settings.json": settings, "outputs/old": ""})]
    flags += policy(tmp_path, {"when_tool": "Bash|Write", "decide": "deny", "nth": 9}) if denies_later else []
    with live_run(askgate, [TOUCHES, WRITES, {"shell": "mkdir outputs/c"}, DONE], *flags) as run:
        for seq, decision in enumerate(("--deny", "--allow"), 1):
            assert "An `ask` rule" in run.gate(seq)["reason"]
            run.answer(seq, decision)
        assert made(run.finish()) == ["a", "c", "old"]


@pytest.mark.parametrize(("seconds", "flags"), [(0, ["--permissions", "ask"]), (0.1, []), (2.5, [])])
def test_a_permission_hooks_denial_holds_however_late_it_comes(askgate, tmp_path, seconds, flags):
    output = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}}
    hook = f"if grep -q touch; then sleep {seconds}; echo '{json.dumps(output)}'; fi"
    turns = [TOUCHES, *([] if flags else [WRITES]), DONE]
    with live_run(askgate, turns, "--plugin", write_hooks(tmp_path, PermissionRequest=hook), *flags) as run:
        done = run.finish()
    assert (made(done), done.result["warnings"]) == ([] if flags else ["a"], [])
    assert "denied by PermissionRequest hook" in run.model.received


@pytest.mark.parametrize("has_hook", [False, True])
def test_askgates_own_hook_is_told_from_a_plugins(askgate, tmp_path, has_hook):
    rules = policy(tmp_path, {"when_tool": "Write", "decide": "deny", "nth": 2})
    done, _ = finished_run(askgate, [WRITES, DONE], *rules, *(asking_hook(tmp_path) if has_hook else ()))
    assert made(done) == ([] if has_hook else ["a"])


@pytest.mark.parametrize(("decision", "files"), [("deny", []), ("allow", ["a", "b"])])
@pytest.mark.parametrize(("first", "flags"), [([], ("--permission-mode", "plan")), ([call("EnterPlanMode")], ())])
def test_nothing_is_changed_in_plan_mode(askgate, tmp_path, first, flags, decision, files):
    rules = policy(tmp_path, {"when_tool": "ExitPlanMode", "decide": decision})
    done, _ = finished_run(askgate, [*first, call("ExitPlanMode"), WRITES, TOUCHES, DONE], *flags, *rules)
    assert made(done) == files


def test_previews_are_in_the_request_and_the_report(askgate, tmp_path):
    options = [{"label": "A", "preview": "<nav> on top"}, "B"]
    with live_run(askgate, [{"ask": {"question": "Which layout?", "options": options}}, DONE]) as run:
        assert run.gate(1)["questions"][0]["options"] == [
            {"label": "A", "description": "A", "preview": "<nav> on top"},
            {"label": "B", "description": "B"},
        ]
        run.answer(1, "--choose", "A")
        askgate("report", run.finish().result["outDir"], "--out", "page.html")
    assert "&lt;nav&gt; on top" in (tmp_path / "page.html").read_text()
