"""The installed sensor and witness in each real host's terminal interface, against a scripted model."""

import json
import subprocess
from pathlib import Path

import pytest

from askgate.sensor import hosts
from askgate.sensor.install.checks import host_checks
from askgate.sensor.install.host_site import HostSite
from askgate.sensor.install.installer import install
from askgate.sensor.ledger.witness import digest
from tests.kit.interfaces import INTERFACES, host_window, on_hosts
from tests.kit.ledgers import change_path, entries, make_project, states
from tests.kit.model import replies_held

pytestmark = pytest.mark.agent


each_host = on_hosts(*INTERFACES)
ASK = {"ask": {"question": "Which database?", "header": "Store", "options": ["Postgres", "SQLite"]}}


@pytest.fixture
def converse(askgate, tmp_path):
    """Starts the host in a project, with askgate installed both for the user and for the project."""

    def converse(name, turns, both_levels=True):
        def prepare(env):
            if both_levels:
                askgate("install", "--host", name, "--commands")
            askgate("init", "--host", name, "--allow-clarify", "--commands")
            if name == "hermes":
                with (Path.home() / ".hermes/config.yaml").open("a") as config:  # Or it adds a model call of its own.
                    config.write("skills: {creation_nudge_interval: 0}\n")
                consent = ["hermes", "plugins", "enable", "askgate"]
                subprocess.run(consent, env=env, check=True, capture_output=True, stdin=subprocess.DEVNULL)

        return host_window(name, make_project(tmp_path), {"turns": turns}, prepare=prepare)

    return converse


def observed_entries(project):
    ledgers = (project / ".forge/clarify/sessions").glob("*.yaml")
    return [entry for path in ledgers for entry in entries(path).values() if "opened_by" in entry]


@each_host
def test_the_user_is_warned_once_and_the_turn_is_not_prolonged(name, converse, tmp_path):
    record = f"askgate clarify answer --tool {INTERFACES[name].tool} --change checkout"
    turns = [
        {"shell": "askgate clarify open --change checkout --id db --question 'Which database?'"},
        {"shell": "askgate clarify open --change checkout --id store --question 'Which engine do you want?'"},
        {"shell": "askgate clarify open --change checkout --id auth --question 'Which auth model?'"},
        {"shell": "askgate clarify open --session current --id tone --question 'Which tone?'"},
        ASK,
        {"ask": ASK["ask"] | {"question": "Which engine?", "options": ["Redis", "Valkey"]}},
        {"shell": f"{record} --id store --answer Redis"},
        {"shell": f"{record} --id auth --answer-digest 0123456789ab"},
        {"shell": "askgate clarify waive --session current --id tone"},
        {"say": "First turn over."},
        {"say": "Second turn over."},
    ]
    with converse(name, turns) as (window, model):
        window.submit("please begin", until=lambda: model.calls)
        window.until("First turn over.", press=("Enter",), every=1.5)  # The first choice in every dialog.
        toast = window.until("tone: Which tone?") if name != "kimi" else ""  # Kimi warns at the next prompt.
        both_turns = window.submit("please go on", until="Second turn over.")
        window.until(lambda: states(change_path(tmp_path))["store"] == "witnessed")  # Kimi does not wait for it.
        first_turn = both_turns.partition("Second turn over." if name == "kimi" else "please go on")[0]
        first_warning = toast if name == "opencode" else first_turn
        assert model.calls == len(turns)
        assert "please go on" in json.dumps(model.requests)

    assert "answered by the agent: auth: Which auth" in first_warning
    assert "model? (claimed, not witnessed)" in first_warning  # A toast wraps the line here.
    assert "tone: Which tone?" in first_warning
    assert first_warning.count("tone: Which tone?") == 1
    assert states(change_path(tmp_path)) == {"db": "witnessed", "store": "witnessed", "auth": "claimed"}
    assert [entry["answer_digest"] for entry in observed_entries(tmp_path)] == [digest("Postgres"), digest("Redis")]
    assert "only a person can waive" in model.received
    assert "Never answer for the user" in json.dumps(model.requests)
    assert "sdd-propose" in json.dumps(model.requests)
    assert [check.ok for check in host_checks(tmp_path) if check.host == name] == [True]
    names_its_session = name not in ("gemini", "kimi")
    assert (tmp_path / ".forge/clarify/sessions/unnamed.yaml").exists() != names_its_session


@each_host
def test_a_dismissed_question_stays_open(name, converse, tmp_path):
    interface = INTERFACES[name]
    with converse(name, [ASK, {"say": "Going on."}, {"say": "Going on."}]) as (window, model):
        with replies_held(model):  # Or a repeated Enter could land on the question, and answer it.
            window.submit("please begin", until=lambda: model.calls)
        window.until(lambda: observed_entries(tmp_path))
        window.close_dialog(interface.asking, interface.dismiss)
        if name == "opencode":  # Its toast comes at once, and could fade during another turn.
            window.until("asked-1: Which database?")
        elif name != "gemini":  # It forgets a cancelled turn, so the script would ask again.
            window.submit("please go on", until=lambda: "please go on" in json.dumps(model.requests))
            window.until("asked-1: Which database?")
    assert [entry["status"] for entry in observed_entries(tmp_path)] == ["open"]


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("claude", "/askgate:brand"),
        pytest.param("opencode", "/askgate-brand", marks=pytest.mark.hosts),
        pytest.param("codex", "$askgate-brand", marks=pytest.mark.hosts),
        pytest.param("gemini", "/askgate:brand", marks=pytest.mark.hosts),
        pytest.param("qwen", "/askgate:brand", marks=pytest.mark.hosts),
        pytest.param("kimi", "/skill:askgate-brand", marks=pytest.mark.hosts),
        pytest.param("hermes", "/askgate-brand", marks=pytest.mark.hosts),
    ],
)
def test_a_command_brings_its_prompt_and_the_users_words(name, typed, converse):
    # With both levels, Gemini CLI renames the commands. Hermes has the user's level only.
    with converse(name, [{"say": "Turn over."}], both_levels=name == "hermes") as (window, model):
        in_the_menu = "Write down how the"  # Hosts take a prompt before they have loaded their commands.
        window.until(in_the_menu, press=("C-u", typed[:-1]))
        window.press(f"{typed[-1]} ")  # OpenCode drops the line if more than this comes while its menu is open.
        window.until(lambda: in_the_menu not in window.words)
        window.press("for beekeepers")
        window.until(f"{typed} for beekeepers")
        window.until("Turn over.", press=("Enter",))
    assert "clarify open --session current --asked-in brand" in json.dumps(model.requests)
    assert "for beekeepers" in json.dumps(model.requests)


@pytest.mark.hosts
def test_opencode_says_when_the_sensor_itself_fails(converse, tmp_path):
    install(HostSite(hosts.named("opencode"), None, tmp_path, program="/gone/askgate"))
    with converse("opencode", [{"say": "Turn over."}], both_levels=False) as (window, model):
        window.submit("please begin", until="Turn over.")
        window.until("askgate clarify-gate failed")
    assert model.calls == 1
