"""At each stated limit the input is taken. Past it the refusal names the limit, and costs little memory or time."""

import json
import subprocess

import pytest

from tests.faults import handicap
from tests.kit import BIN, Finished
from tests.kit.runs import write_skill
from tests.kit.stand_in import write_stand_in

pytestmark = pytest.mark.slow

MIB = 1 << 20
ENDLESS = "/dev/zero"


@pytest.fixture
def capped(tmp_path):
    """The real command, with 20 s of processor time, which a busy machine does not use up, and a cap on memory."""

    def run(*arguments, code, memory=256 * MIB, input=None):
        command = ["sh", "-c", 'ulimit -t 20 && exec "$@"', "sh", *handicap.memory(memory), BIN / "askgate", *arguments]
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, input=input, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        assert not [word for word in ("Traceback", "MemoryError", "a bug in") if word in done.stderr], done.stderr
        return Finished(done.args, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def converse(capped, tmp_path, monkeypatch):
    def run(agent, *flags, **options):
        monkeypatch.setenv("ASKGATE_CLAUDE_BIN", write_stand_in(tmp_path, agent)["ASKGATE_CLAUDE_BIN"])
        return capped("--run-dir", "runs", "skill", write_skill(tmp_path), "Go.", *flags, **options)

    return run


@pytest.mark.soak
def test_a_line_of_64_mib_from_the_agent_is_read(converse, tmp_path):
    head, tail = '{"type": "assistant", "message": {"content": "', '"}}'
    size = 64 * MIB - len(head + tail)
    converse(
        f"print({head!r} + 'a b ' * {size // 4} + 'c' * {size % 4} + {tail!r}); finish()", code=0, memory=640 * MIB
    )
    assert next(tmp_path.glob("runs/*/events.jsonl")).stat().st_size > size


def test_an_endless_line_from_the_agent_is_refused(converse):
    assert "limit of 64 MiB" in converse(f"os.execvp('cat', ['cat', {ENDLESS!r}])", code=2).stderr


def test_an_endless_complaint_from_a_dying_agent_is_not_read_whole(converse):
    agent = "os.ftruncate(2, 1 << 30); os.lseek(2, 0, 2); sys.exit(' ' * 600 + 'no licence')"
    assert "no licence" in converse(agent, code=2).stderr


@pytest.mark.parametrize(("size", "code"), [(MIB, 0), (MIB + 1, 2)])
def test_a_helpers_reply_may_hold_1_mib(capped, tmp_path, size, code):
    (tmp_path / "helper.py").write_text(
        "import json\nreply = {'id': json.loads(input())['id'], 'answers': {'Why?': {'text': '@'}}}\n"
        f"line = json.dumps(reply)\nprint(line.replace('@', 'x' * ({size} - len(line) + 1)))"
    )
    done = capped("decide", "--question", "Why?", "--decider-cmd", f"{BIN / 'python'} helper.py", code=code)
    assert ("limit of 1 MiB" in done.stderr) == bool(code)


def test_an_endless_reply_from_a_helper_is_refused(capped):
    assert "limit of 1 MiB" in capped("decide", "--decider-cmd", f"cat {ENDLESS}", code=2).stderr


def test_a_huge_reply_in_the_directory_is_rejected_unread(converse, tmp_path):
    agent = f"""
        ask('c', 'Why?')
        for attempt in (1, 2, 3):
            with open('huge', 'wb') as file:
                file.truncate(1 << 32)
            os.rename('huge', {str(tmp_path / "D/resp-1.json")!r})
            while os.path.exists({str(tmp_path / "D/resp-1.json")!r}):
                time.sleep(0.01)
        receive()
    """
    assert "limit of 1 MiB" in converse(agent, "--decider-dir", "D", code=2).stderr


def nested(levels):
    """A scenario that is valid but for its depth, of which the scenario's own keys take four levels."""
    value = "[" * (levels - 4) + "]" * (levels - 4)
    return f"prompt: Go.\nassert:\n  - artifact_json: {{artifact: a.json, path: a, equals: {value}}}\n"


def padded(size):
    head = "assert: [{result: success}]\nprompt: "
    return head + "x" * (size - len(head))


def laughs():
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    return "\n".join(["prompt: Go.", "a0: &a0 ha", *rows])


def deep_by_aliases():
    return "\n".join(["prompt: Go.", "a0: &a0 ha", *(f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 100))])


YAML_FILES = {
    "4 MiB": (lambda: padded(4 * MIB), None),
    "a byte more": (lambda: padded(4 * MIB + 1), "limit of 4 MiB"),
    "64 levels": (lambda: nested(64), None),
    "65 levels": (lambda: nested(65), "limit of 64 levels"),
    "a million levels": (lambda: nested(1_000_000), "limit of 64 levels"),
    "aliases that multiply": (laughs, "limit of 4 MiB"),
    "aliases that nest": (deep_by_aliases, "limit of 64 levels"),
}


@pytest.mark.parametrize("name", YAML_FILES)
def test_a_yaml_file_may_hold_4_mib_and_64_levels(capped, tmp_path, name):
    text, refusal = YAML_FILES[name]
    (tmp_path / "a.scenario.yaml").write_text(text())
    done = capped("run", "a.scenario.yaml", "--dry-run", code=2 if refusal else 0)
    assert refusal is None or refusal in done.stderr


@pytest.mark.soak
def test_the_most_values_that_a_yaml_file_can_hold_are_read(capped, tmp_path):
    (tmp_path / "a.scenario.yaml").write_text("prompt: [" + "a," * (2 * MIB - 5) + "]")
    assert "found a list" in capped("run", "a.scenario.yaml", "--dry-run", code=2, memory=640 * MIB).stderr


@pytest.mark.parametrize("flag", ["--answer-policy", "--model-script"])
def test_every_yaml_file_has_the_limits(capped, tmp_path, flag):
    (tmp_path / "laughs.yaml").write_text(laughs())
    for path in ("laughs.yaml", ENDLESS):
        assert "limit of 4 MiB" in capped("skill", write_skill(tmp_path), "Go.", flag, path, code=2).stderr


def test_a_ledger_has_the_limits(capped, tmp_path):
    ledger = tmp_path / ".forge/changes/big/clarify.yaml"
    ledger.parent.mkdir(parents=True)
    ledger.write_text(laughs())
    assert "limit of 4 MiB" in capped("clarify-gate", code=1).stderr
    with ledger.open("wb") as file:
        file.truncate(1 << 32)
    assert "64 MiB" in capped("clarify-gate", code=1).stderr


def test_a_huge_cassette_is_refused(capped, tmp_path):
    with (tmp_path / "a.cassette.json").open("wb") as file:
        file.truncate(1 << 32)
    assert "limit of 256 MiB" in capped("replay", "a.cassette.json", code=2, memory=512 * MIB).stderr


def test_a_deep_payload_does_not_make_a_hook_block(capped, tmp_path):
    (tmp_path / ".forge").mkdir()
    done = capped("clarify-gate", "--hook", "claude", input="[" * 1_000_000, code=0)
    assert "no readable payload" in json.loads(done.stdout)["systemMessage"]
