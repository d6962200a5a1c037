"""A gate's latencies, a run's overhead, and the cost of waiting."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from pathlib import Path

import psutil

from benchmarks.bare_agent import bare_agent
from benchmarks.kit import ASKGATE, WHY_SLOWER_THAN_BARE, Figure, bare_interpreter, medians_ms, run, scratch
from tests.kit.model import write_script
from tests.kit.runs import DONE, FORMAT, write_skill
from tests.kit.stand_in import write_stand_in

GATES = 40
WAIT_S = 10
# The real agent cannot say when a line reached it, and its own work would hide ours.
TIMING_AGENT = """
received = []
for number in range({gates}):
    ask(f"c{{number}}", "Which?")
    answers = response()["updatedInput"]["answers"]
    received.append(time.time())
    tool_result(f"c{{number}}", answers=answers)
finish(json.dumps(received))
"""


@contextmanager
def driven_run(folder: Path, *flags: object, env: dict[str, str] | None = None) -> Iterator[tuple]:
    """The run's process, the lines of its `gates --follow`, and its gate directory."""
    directory = folder / f"gates-{time.monotonic_ns()}"
    directory.mkdir()
    command = [
        ASKGATE,
        "skill",
        write_skill(folder),
        "Go",
        "--decider-dir",
        directory,
        "--output-format",
        "json",
        *flags,
    ]
    environment = os.environ | (env or {})
    with (
        subprocess.Popen([ASKGATE, "gates", directory, "--follow"], stdout=subprocess.PIPE) as follower,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process,
    ):
        yield process, map(json.loads, follower.stdout), directory


def reply_by_hand(directory: Path, gate: dict) -> float:
    """Returns the time of the rename."""
    draft = directory / "draft"
    draft.write_text(json.dumps({"id": gate["id"], "answers": {gate["questions"][0]["question"]: 1}}))
    renamed = time.time()
    draft.rename(directory / f"resp-{gate['seq']}.json")
    return renamed


def median_ms(seconds: list[float]) -> float:
    return statistics.median(seconds) * 1000


def reply_latency(folder: Path) -> float:
    agent = write_stand_in(folder, TIMING_AGENT.format(gates=GATES))
    with driven_run(folder, env=agent) as (process, gates, directory):
        renamed = []
        for gate in islice(gates, GATES):
            time.sleep(0.02)  # So that the run is asleep again, as it would be for any real driver.
            renamed.append(reply_by_hand(directory, gate))
        received = json.loads(json.load(process.stdout)["results"][0]["finalMessage"])
    return median_ms([end - start for start, end in zip(renamed, received, strict=True)])


def request_latency(folder: Path) -> float:
    """The benchmark renames the requests itself, since a file's own times are only as fine as the kernel's tick."""
    (directory := folder / "requests").mkdir()
    delays = []
    with subprocess.Popen([ASKGATE, "gates", directory, "--follow"], stdout=subprocess.PIPE) as follower:
        for seq in range(1, GATES + 1):
            (directory / "draft").write_text(json.dumps({"id": "g", "kind": "permission", "tool": "Bash", "input": {}}))
            time.sleep(0.02)
            start = time.perf_counter()
            request = (directory / "draft").rename(directory / f"req-{seq}.json")
            follower.stdout.readline()
            delays.append(time.perf_counter() - start)
            request.rename(f"{request}.done")
        (directory / "done.json").touch()
    return median_ms(delays[1:])


def gate_cycles(gates: Iterator[dict], answer: Callable[[dict], object]) -> list[float]:
    """From each gate's line to the next one's."""
    seen = []
    for gate in gates:
        seen.append(time.perf_counter())
        if "seq" in gate:
            answer(gate)
    return [end - start for start, end in pairwise(seen[:-1])]


def driven_gate(folder: Path, *flags: object, env: dict[str, str] | None = None) -> float:
    with driven_run(folder, *flags, env=env) as (_, gates, directory):
        return median_ms(
            gate_cycles(gates, lambda gate: run(ASKGATE, "answer", directory, "--gate", gate["seq"], "--choose", 1))
        )


def waiting(folder: Path, script: Path) -> tuple[float, float]:
    """The harness's share of a core, and its memory."""
    with driven_run(folder, "--model-script", script) as (process, gates, directory):
        gate, harness = next(gates), psutil.Process(process.pid)
        time.sleep(1)
        harness.cpu_percent()
        time.sleep(WAIT_S)
        used = harness.cpu_percent(), harness.memory_info().rss / 1e6
        reply_by_hand(directory, gate)
        process.communicate()
    return used


def measure() -> list[Figure]:
    with scratch() as folder:
        skill, one_gate = write_skill(folder), write_script(folder / "one", [{"ask": FORMAT}, DONE])
        many_gates = write_script(folder / "many", [{"ask": FORMAT}] * GATES + [DONE])
        (python,) = medians_ms(bare_interpreter)
        ours, bare = medians_ms(
            lambda: run(ASKGATE, "skill", skill, "Go", "--model-script", one_gate, "--answer", "format=1"),
            lambda: bare_agent(skill, one_gate, "Go"),
            rounds=11,
        )
        instant_agent = write_stand_in(folder, TIMING_AGENT.format(gates=GATES))
        interpreter = python, "a bare interpreter"
        cpu, memory = waiting(folder, one_gate)
        return [
            Figure("A reply's rename to the agent", reply_latency(folder), "ms", 5, *interpreter),
            Figure("A request's rename to its `gates` line", request_latency(folder), "ms", 5, *interpreter),
            Figure("A driven gate, askgate's part", driven_gate(folder, env=instant_agent), "ms", 100, *interpreter),
            Figure(
                "A driven gate on the real agent",
                driven_gate(folder, "--model-script", many_gates),
                "ms",
                100,
                *interpreter,
            ),
            Figure("A scripted one-gate run", ours, "ms", bare + 250, bare, "the bare agent", WHY_SLOWER_THAN_BARE),
            Figure("Waiting at a gate: processor", cpu, "%", 1),
            Figure("Waiting at a gate: memory", memory, "MB", 60),
        ]
