"""Replaying one cassette and a thousand, rerunning one, and how a cassette grows."""

import shutil
from pathlib import Path

from benchmarks.bare_agent import bare_agent
from benchmarks.kit import (
    ASKGATE,
    WHY_SLOWER_THAN_BARE,
    Figure,
    bare_interpreter,
    medians_ms,
    run,
    scratch,
    seconds_and_peak_mb,
)
from tests.kit.projects import write_project
from tests.kit.runs import DONE, FORMAT

TURNS = [{"ask": FORMAT}, {"shell": "sh {{skill_dir}}/total.sh > outputs/total.txt"}, DONE]
KEYS = {
    "answers": [{"when_question": "format", "choose": "Markdown"}],
    "assert": [{"result": "success"}, {"question_asked": "format"}, {"transcript_contains": "Done"}],
}


def record(folder: Path, turns: list) -> Path:
    run(ASKGATE, "record", write_project(folder, turns, **KEYS))
    return folder / "cassettes/report.cassette.json"


def measure() -> list[Figure]:
    with scratch() as folder:
        cassette = record(project := folder / "project", TURNS)
        replay, python = medians_ms(lambda: run(ASKGATE, "replay", cassette), bare_interpreter)
        rerun, bare = medians_ms(
            lambda: run(ASKGATE, "replay", cassette, "--rerun"),
            lambda: bare_agent(project / "report", project / "model-script.yaml", "/report"),
            rounds=11,
        )
        for number in range(999):
            shutil.copy(cassette, cassette.with_name(f"{number}.cassette.json"))
        seconds, memory = seconds_and_peak_mb(ASKGATE, "replay", cassette.parent)
        short, long = (
            record(folder / str(turns), [{"ask": FORMAT}] * (turns - 1) + [DONE]).stat().st_size / 1000
            for turns in (20, 200)
        )
    imports = "(nearly all of it is imports, which take longer on a slow machine)"
    return [
        Figure("`replay` of one cassette", replay, "ms", 150, python, "a bare interpreter", imports),
        Figure("`replay` of 1,000 cassettes: time", seconds * 1000, "ms", 5000, python, "a bare interpreter"),
        Figure("`replay` of 1,000 cassettes: memory", memory, "MB", 200),
        Figure("`replay --rerun`", rerun, "ms", bare + 300, bare, "the bare agent", WHY_SLOWER_THAN_BARE),
        Figure("A cassette of 200 turns", long, "kB", short * 11, short, "one of 20 turns"),
    ]
