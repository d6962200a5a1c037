"""How well pins and the reading of endings do on real transcripts: `python -m benchmarks.questions DATA`.

DATA is a folder with `rewordings.jsonl` and `endings.jsonl`; docs/asking.md describes their rows.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from askgate.errors import UnansweredError
from askgate.gates.types import QuestionGate
from askgate.gates.wire import questions_from_json
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Pin, Rule
from askgate.prose import ending_of


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def picked(pinned, label, asked):
    try:
        decision = Rulebook([Rule(pin=Pin.of(pinned), choose=label)]).decide(QuestionGate("g", (asked,)))
    except UnansweredError:
        return None
    return decision and decision.answer.joined()[asked.text]


def pins(pairs):
    tally = Counter()
    for pair in pairs:
        a, b = (questions_from_json([pair[side]])[0] for side in "ab")
        if pair["kind"] == "near-miss":
            tally["near misses"] += 1
            tally["answered"] += any(
                picked(one, label, other) for one, other in ((a, b), (b, a)) for label in one.labels
            )
            continue
        back = dict.fromkeys(b.labels) | {new: old for old, new in pair["mapping"].items() if new}
        for pinned, asked, mapping in ((a, b, pair["mapping"]), (b, a, back)):
            for label, wanted in mapping.items():
                got = picked(pinned, label, asked)
                tally.update(counterparts=bool(wanted), right=bool(wanted and got == wanted))
                tally["wrong"] += bool(got and got != wanted)
    right = tally["right"] / tally["counterparts"]
    yield f"Pins: right, of {tally['counterparts']} trials with a counterpart", f"{right:.0%}", "80%", right >= 0.8
    yield "Pins: trials wrong", tally["wrong"], "0", not tally["wrong"]
    most = tally["near misses"] // 10
    yield (
        f"Near misses answered, of {tally['near misses']}",
        tally["answered"],
        f"at most {most}",
        tally["answered"] <= most,
    )


def endings(messages):
    read = [(row["label"], ending_of(row["text"]).kind, row["clear"]) for row in messages]
    clear = Counter((label == "blocking", kind == "waits") for label, kind, is_clear in read if is_clear)
    f1 = 2 * clear[True, True] / (2 * clear[True, True] + clear[True, False] + clear[False, True])
    yield f"Endings: F1 for `waits`, on {clear.total()} clear rows", f"{f1:.2f}", "0.88", f1 >= 0.88
    unseen = [kind == "none" for label, kind, _ in read if label == "blocking"]
    misread = [kind != "none" for label, kind, _ in read if label == "none"]
    for name, errors, most in (("Waiting turns read as `none`", unseen, 0.03), ("Plain endings misread", misread, 0.1)):
        share = sum(errors) / len(errors)
        yield f"{name}, of {len(errors)}", f"{share:.0%}", f"at most {most:.0%}", share <= most


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    figures = [*pins(rows(data / "rewordings.jsonl")), *endings(rows(data / "endings.jsonl"))]
    print("| Measure | Measured | Target | Holds |\n|---|---|---|---|")
    for name, value, target, holds in figures:
        print(f"| {name} | {value} | {target} | {'yes' if holds else '**no**'} |")
    sys.exit(not all(holds for *_, holds in figures))
