"""A run uses the user's login and provider, obeys their organisation, and leaves their home folder as it was."""

import json
import sys
import threading
from pathlib import Path

import psutil
import pytest

from tests.kit import ROOT
from tests.kit.account import log_in, providers_servers
from tests.kit.model import scripted_model
from tests.kit.repositories import write_files
from tests.kit.runs import DONE, call, write_skill
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent

JUDGED = [{"semantic_matches": {"rubric": ["It is done"]}}]
NO_TOUCHING = {"permissions": {"deny": ["Bash(touch *)"]}}


def contents(folder):
    """All but askgate's own cache."""
    paths = folder.rglob("*")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def watch(model):
    """Collects the headers of each call, and the command lines of all our processes at that time."""
    headers, commands, respond = [], [], model.respond

    def watched(request):
        headers.append(request.headers)
        commands.extend(
            " ".join(child.as_dict(["cmdline"])["cmdline"] or ()) for child in psutil.Process().children(True)
        )
        return respond(request)

    model.respond = watched
    return headers, commands


@pytest.mark.parametrize("folder", [".claude", "company"])
def test_the_provider_in_the_users_settings_is_used_and_nothing_else_of_theirs(askgate, tmp_path, folder):
    config = Path.home() / folder
    env = {} if folder == ".claude" else {"CLAUDE_CONFIG_DIR": str(config)}
    turns = [{"shell": f"env; cat {config}/settings.json"}, {"shell": "seq 30000"}, call("EnterPlanMode"), DONE]
    with scripted_model({"turns": turns}, tmp_path) as gateway:
        headers, commands = watch(gateway)
        variables = {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_CUSTOM_HEADERS": "X-Team: hush-1", "VAULT": "hush-2"}
        settings = {"env": variables, "apiKeyHelper": 'echo "hush-3.$VAULT"', "model": "company-model"}
        settings["hooks"] = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {config}/hooked"}]}]}
        settings["permissions"] = {"deny": ["Bash"]}
        write_files(config, {"settings.json": "\ufeff" + json.dumps(settings), "CLAUDE.md": "OWN WORDS"})
        write_skill(config / "skills", "own-skill")
        server = {"command": sys.executable, "args": [str(ROOT / "tests/kit/form_server.py")]}
        write_files(tmp_path, {"mcp.json": json.dumps({"mcpServers": {"forms": server}})})
        before = contents(Path.home())
        assert "by api_key_helper" in askgate("doctor", env=env).stderr
        scenario = write_scenario(tmp_path, turns=None, checks=JUDGED, session={"mcp": {"config": "mcp.json"}})
        askgate("--run-dir", "runs", "record", scenario, "--allow-failing", env=env, code=1)  # A script is no judge.
    assert {(sent["x-api-key"], sent["x-team"]) for sent in headers if "x-team" in sent} == {
        ("hush-3.hush-2", "hush-1")
    }
    assert gateway.requests[0]["model"] == "company-model"
    assert "It is done" in json.dumps(gateway.requests[-1])
    assert "PATH=" in gateway.received
    assert [text for text in ("hush-", "OWN WORDS", "own-skill") if text in json.dumps(gateway.requests)] == []
    assert [command for command in commands if "hush-" in command] == []
    assert json.loads((tmp_path / "cassettes/one.cassette.json").read_text())["responses"]
    assert [path for path, data in contents(tmp_path).items() if data and b"hush-" in data] == []
    assert contents(Path.home()) == before


def test_a_cloud_provider_in_the_settings_is_used(askgate, tmp_path):
    with scripted_model({"turns": [DONE]}, tmp_path) as foundry:
        variables = {"CLAUDE_CODE_USE_FOUNDRY": 1, "ANTHROPIC_FOUNDRY_BASE_URL": foundry.url}
        variables["ANTHROPIC_FOUNDRY_API_KEY"] = "made-up"
        write_files(Path.home(), {".claude/settings.json": json.dumps({"env": variables})})
        said = askgate("record", write_scenario(tmp_path, turns=None)).stderr
    assert "CLAUDE_CODE_USE_FOUNDRY selects cannot be proxied" in said


def test_a_console_login_works(askgate, tmp_path):
    write_files(Path.home(), {".claude.json": json.dumps({"primaryApiKey": "made-up-key"})})
    with scripted_model({"turns": [DONE]}, tmp_path) as model:
        headers, _ = watch(model)
        askgate("skill", write_skill(tmp_path), "Go", env={"ANTHROPIC_BASE_URL": model.url})
    assert headers[-1]["x-api-key"] == "made-up-key"


def test_broken_settings_are_not_passed_by(askgate, tmp_path):
    write_files(Path.home(), {".claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1",}'})
    assert "settings.json is not a JSON object" in askgate("skill", write_skill(tmp_path), "Go", code=2).stderr
    assert "settings.json is not a JSON object" in askgate("doctor", code=1).stderr


@pytest.mark.parametrize("server_is_up", [True, False])
def test_a_server_managed_rule_holds_while_recording(askgate, tmp_path, server_is_up):
    log_in()
    if not server_is_up:
        write_files(Path.home(), {".claude/remote-settings.json": json.dumps(NO_TOUCHING)})
    before = contents(Path.home())
    with (
        scripted_model({"turns": [{"shell": "touch outputs/a"}, DONE]}, tmp_path) as model,
        providers_servers(tmp_path, model, NO_TOUCHING if server_is_up else None) as servers,
    ):
        askgate("--run-dir", "runs", "record", write_scenario(tmp_path, turns=None), env=servers.variables)
    assert "has been denied" in model.received
    assert json.loads((tmp_path / "cassettes/one.cassette.json").read_text())["responses"]
    assert [*tmp_path.glob("runs/*/work/outputs/a"), *tmp_path.glob("runs/**/remote-settings.json")] == []
    assert contents(Path.home()) == before


def test_a_renewed_token_is_saved_for_the_user_even_if_the_run_ends_meanwhile(askgate, tmp_path):
    tokens = log_in(expires_in_s=-1)
    with scripted_model({"turns": [DONE]}, tmp_path) as model, providers_servers(tmp_path, model) as servers:
        respond = servers.respond

        def slowly(request):
            if request.path.endswith("/oauth/token"):
                run.terminate()
                threading.Event().wait(1)  # Time for the run to kill its agent, if it would.
            return respond(request)

        servers.respond = slowly
        run = askgate.start("skill", write_skill(tmp_path), "Go", env=servers.variables)
        askgate.finish(run, code=None)
    assert json.loads(tokens.read_text())["claudeAiOauth"]["refreshToken"] == "new-refresh"
