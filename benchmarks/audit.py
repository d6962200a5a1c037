"""`askgate audit` on Claude Code's transcripts, against parsing their JSON.

`python -m benchmarks.audit 1000` takes so many megabytes.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.kit import ASKGATE, Figure, scratch, seconds_and_peak_mb
from tests.kit.transcripts import answered, append, calls, result, says, user

PARSE = "import json, sys\nfor name in sys.argv[1:]:\n for line in open(name, 'rb'): json.loads(line)"
FILES = 20
# What real lines hold besides their content.
BOOKKEEPING = {"isSidechain": False, "userType": "external", "version": "2.1.199", "gitBranch": "main"}
USAGE = {"input_tokens": 3, "output_tokens": 90, "cache_creation": {"ephemeral_5m_input_tokens": 0}}
SOURCE_LINE = '    total = sum(item["price"] for item in order.items)\n'
SUMMARY = "The totals now come from `order.items`, and the tests pass.\n\n- Rounding happens once, at the end.\n" * 5
ENDINGS = ("", "", "I assumed that table {} is in euros.", "Which name do you want for table {}?", "Anything else?")


def turn(number: int, chance: random.Random) -> Iterator[dict]:
    """About 60 KB: ten tool calls, with results of up to 4 KB that are stored twice, as Claude Code does."""
    yield user(f"Please mend the totals of table {number}.")
    if number % 5 == 0:
        yield from answered(f"Which format for table {number % 500}?", "PDF")
    for step in range(10):
        if step % 2 == 0:
            yield says("Is the test there? Let me check." if step == 0 else "Now I'll update the next file.")
        output = SOURCE_LINE * chance.randrange(75)
        yield (call := calls("Bash", command="python -m pytest -q"))
        yield result(call, output, {"stdout": output, "stderr": "", "interrupted": False})
    yield says(SUMMARY + chance.choice(ENDINGS).format(number))


def write_transcripts(folder: Path, megabytes: int) -> list[Path]:
    chance, number = random.Random(1), 0
    paths = [folder / f"s{index}.jsonl" for index in range(FILES)]
    for path in paths:
        while not path.exists() or path.stat().st_size < megabytes * 1e6 / FILES:
            number += 1
            lines = [line | BOOKKEEPING | {"usage": USAGE} for line in turn(number, chance)]
            append(path, *lines, session=path.stem)
    return paths


def measure(megabytes: int = 300) -> list[Figure]:
    with scratch() as folder:
        paths = write_transcripts(folder, megabytes)
        parsing, _ = seconds_and_peak_mb(sys.executable, "-c", PARSE, *paths)
        seconds, peak = seconds_and_peak_mb(ASKGATE, "audit", *paths, "--output-format=json")
    return [
        Figure(f"Audit of {megabytes} MB", seconds, "s", 3 * parsing, parsing, "parsing the JSON"),
        Figure(f"Audit of {megabytes} MB, memory", peak, "MB", 200),
    ]


if __name__ == "__main__":
    for figure in measure(int(sys.argv[1])):
        print(json.dumps(figure._asdict()))
