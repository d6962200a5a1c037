"""The `command` assertion, in a prepared workspace with no agent."""

import os
import socket
import sys
from pathlib import Path

import pytest

from askgate.errors import UsageError
from askgate.harness.cases.refusals import check_scenario
from askgate.harness.cases.scenario import Scenario, as_checks, assertions_from_data
from askgate.harness.checks.command_runs import run_commands
from askgate.harness.checks.evidence import Evidence, collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.spec import RunSpec
from tests.kit.repositories import prepared, write_files
from tests.kit.runs import processes_in

LONG = "echo first; head -c 2000000 /dev/zero | tr '\\0' x; echo last"


def commands(*checks):
    return assertions_from_data([{"command": check} for check in checks], "test")


def judged(root, *checks, **options):
    folder, _ = prepared(root / "runs", **options)
    outcomes = run_commands(commands(*checks), folder, RunSpec(name="one", prompt="Go.", **options))
    assert processes_in(folder.workspace) == []
    evidence, result = Evidence(events=[], commands=outcomes), result_without_a_run("one")
    return check_assertions(commands(*checks), evidence, result).assertions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "outcome", "evidence"),
    [
        ({"run": "true"}, "passed", "code 0; it printed nothing"),
        ({"run": "seq 1000; exit 1"}, "failed", '999 1000"'),
        ({"run": "exit 3", "exit_code": 3}, "passed", "code 3"),
        ({"run": "true", "exit_code": 3}, "failed", "code 0"),
        ({"run": "false\ntrue"}, "failed", "a line before the last ended with code 1"),
        ({"run": "false; true"}, "failed", "code 1"),
        ({"run": "# Both.\n! true\n\ntrue\n"}, "failed", "before the last"),
        ({"run": "false && true\ntrue"}, "failed", "before the last"),
        ({"run": "false\nexit 1", "exit_code": 1}, "failed", "before the last"),
        ({"run": "for word in false true; do\n  $word\ndone"}, "failed", "code 1"),
        ({"run": "true\nexit 3\n# The end.\n", "exit_code": 3}, "passed", "code 3"),
        ({"run": "cat <<E\nfalse\nE\nfalse ||\n  echo a \\\n  b", "contains": "false\na b"}, "passed", "code 0"),
        ({"run": "if false; then\n  exit 1\nfi\nset +e\nfalse\necho $?", "matches": "^1$"}, "passed", "code 0"),
        ({"run": "set -u\nsh -c 'exit 3'", "exit_code": 3}, "passed", "code 3; it printed nothing"),
        ({"run": "no-such-program"}, "failed", "code 127"),
        ({"run": "! no-such-program"}, "not checked", "did not run"),
        ({"run": "! grep secret no-such-file"}, "not checked", "did not run"),
        ({"run": "echo a | { ! grep secret; }"}, "passed", "code 0"),
        ({"run": "false 2>&1 | tail -5"}, "not checked", "cannot fail"),
        ({"run": "set -o pipefail; false | tail -5"}, "failed", "code 1"),
        ({"run": r"printf '\033[31mFAILED\033[0m a'", "not_matches": "^FAILED a"}, "failed", "FAILED a"),
        ({"run": "echo a; echo b >&2", "contains": ["a", "b"], "matches": "^A"}, "passed", "a b"),
        ({"run": "echo a", "contains": ["a", "A"]}, "failed", 'missing: "A"'),
        ({"run": "echo a", "matches": "b"}, "failed", "missing: /b/"),
        ({"run": "echo a", "not_contains": "a"}, "failed", 'has "a"'),
        ({"run": "echo a", "not_matches": "."}, "failed", 'has "a"'),
        ({"run": "true", "not_matches": "."}, "passed", "nothing"),
        ({"run": "sleep 600 & sleep 600", "timeout_ms": 200, "exit_code": 137}, "failed", "time limit"),
        ({"run": "sleep 600 & cat"}, "passed", "code 0"),
        ({"run": LONG, "contains": "last"}, "passed", "xlast"),
        ({"run": LONG, "contains": "first"}, "not checked", "long output"),
        ({"run": LONG, "not_contains": "first"}, "not checked", "long output"),
    ],
)
def test_the_exit_code_and_the_output_decide(tmp_path, check, outcome, evidence):
    (found,) = judged(tmp_path, check)
    assert (found.outcome, evidence in found.evidence) == (outcome, True), found.evidence


def test_it_has_the_runs_variables_but_no_key_network_or_disk(tmp_path, monkeypatch):
    home = write_files(Path(os.environ["HOME"]), {".ssh/id_test": "made-up"})
    write_files(tmp_path, {"expected": "made-up", "given/sibling": "open"})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("PASSED", "yours")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        found = judged(
            tmp_path,
            {"run": "echo $REGION $PASSED > made && touch $TMPDIR/a $HOME/a && cat made", "contains": "eu yours"},
            {"run": f"set +e; env; cat {home}/.ssh/id_test; grep -r made- {tmp_path}; true", "not_contains": "made-up"},
            {"run": f"cat {tmp_path}/given/sibling made", "contains": "openeu"},
            {"run": f"touch {tmp_path}/escaped", "exit_code": 1},
            {"run": "set +e; touch ../escaped; git config core.fsmonitor x", "exit_code": 4},
            {"run": f'{sys.executable} -c "{connect}"', "exit_code": 1, "contains": "Connection refused"},
            setup=["git init -q"],
            env={"REGION": "eu"},
            pass_env=["PASSED"],
            add_dirs=[str(tmp_path / "given")],
            hidden=[str(tmp_path / "expected"), str(tmp_path / "runs")],
        )
    assert [one for one in found if one.outcome != "passed"] == []
    assert list(tmp_path.glob("**/escaped")) == []


def test_a_sandbox_that_does_not_start_is_not_taken_for_the_command(tmp_path):
    broken = write_files(tmp_path / "bin", {"bwrap": "#!/bin/sh\necho no namespace; exit 1"})
    (broken / "bwrap").chmod(0o755)
    (found,) = judged(tmp_path, {"run": "false", "exit_code": 1}, env={"PATH": str(broken)})
    assert found.outcome == "passed"  # The run's own PATH does not choose the sandbox.
    os.environ["PATH"] = f"{broken}:{os.environ['PATH']}"
    (found,) = judged(tmp_path, {"run": "false", "exit_code": 1})
    assert (found.outcome, found.evidence) == ("not checked", "the sandbox did not start: no namespace")


def test_without_a_sandbox_it_must_be_allowed(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKGATE_SANDBOX", "off")
    with pytest.raises(UsageError, match="there is no sandbox"):
        check_scenario(Scenario(spec=RunSpec(name="one", prompt="Go."), checks=as_checks(commands({"run": "true"}))))
    assert judged(tmp_path, {"run": "true"}, allow_unsandboxed=True)[0].outcome == "passed"


def test_a_command_runs_again_after_another_but_not_for_its_neighbour(tmp_path):
    count = "echo >> lines; wc -l < lines"
    checks = [(count, "1"), (count, "1"), ("echo >> lines; echo 0", "0"), (count, "3")]
    found = judged(tmp_path, *({"run": run, "contains": number} for run, number in checks))
    assert [one.outcome for one in found] == ["passed"] * 4


def test_what_a_command_writes_is_not_taken_for_the_agents_work(tmp_path):
    folder, _ = prepared(tmp_path / "runs")
    folder.log.touch(), folder.write(folder.spec, RunSpec(name="one", prompt="Go."))
    write_files(folder.workspace, {"kept": "agent", "formatted": "agent"})
    run_commands(commands({"run": "echo check | tee formatted > new"}), folder, RunSpec(name="one", prompt="Go."))
    made = [(one.path, one.bytes, one.body) for one in collect_evidence(folder).artifacts]
    assert made == [("formatted", 5, None), ("kept", 5, "agent")]
