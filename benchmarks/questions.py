"""How well pins and the reading of endings do on real transcripts, by the rules alone or with a reader.

DATA is a folder with two files. A row of `rewordings.jsonl` has two questions `a` and `b`, and a `kind`: `near-miss`,
or `same`, with a `mapping` from each label of `a` to its label in `b` or null. A trial pins one side with one label
and asks the other. A row of `endings.jsonl` has a turn's last `text`, its `label` (`blocking`, `offer` or `none`) and
whether that is `clear`. A phrase stays in the rules for endings only while a test, a row before `e500` or
tests/prose/labelled_endings.yaml needs it; the later rows are held out.
"""

import argparse
import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from askgate.errors import UnansweredError
from askgate.gates.types import Question, QuestionGate
from askgate.gates.wire import questions_from_json
from askgate.harness import events
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.protocol import Ask
from askgate.harness.deciders.reader import Reader
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Pin, Rule
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.spec import RunSpec
from askgate.llm.model import model_for
from askgate.llm.spending import Account


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def pin_trials(pairs):
    """The pinned question, its label, the question asked, and the right label or None."""
    for pair in pairs:
        a, b = (questions_from_json([pair[side]])[0] for side in "ab")
        mapping = pair.get("mapping") or {} if pair["kind"] == "same" else {}
        back = {new: old for old, new in mapping.items()}
        yield from ((a, label, b, mapping.get(label)) for label in a.labels)
        yield from ((b, label, a, back.get(label)) for label in b.labels)


def picked(trial, new_reader):
    pinned, label, asked, _ = trial
    chain = Chain(Rulebook([Rule(pin=Pin.of(pinned), choose=label)]), None, Fail(), new_reader())
    try:
        return chain.decide(Ask(QuestionGate("g", (asked,)), "", "", time.sleep)).answer.joined()[asked.text]
    except UnansweredError:
        return None


def outcome(row, new_reader):
    """What an unattended run makes of the message: `waits`, `offers`, `none`, or `warned` that it may wait."""
    turn_ends = TurnEnds(RunSpec(name="", prompt=""), Chain(Rulebook(()), None, Fail(), new_reader()))
    ending = turn_ends.read(row["text"])
    gate = QuestionGate("g", (Question(ending.question),), True, ending.kind)
    for event in turn_ends.reread(gate, time.sleep, may_reply=True, follow_up_is_due=False):
        return event.ending if isinstance(event, events.EndingRead) else "warned"
    return ending.kind


def share(name, flags, *, most=1.0, least=0.0):
    part = sum(flags) / max(len(flags), 1)
    target = f"at least {least:.0%}" if least else f"at most {most:.0%}" if most < 1 else ""
    return name, f"{sum(flags)} of {len(flags)} ({part:.0%})", target, least <= part <= most


def pin_figures(results, has_model):
    right = [got == wanted for (*_, wanted), got in results if wanted]
    yield share("Pins: right, where there is a counterpart", right, least=0.95 if has_model else 0)
    wrong = [got not in (None, wanted) for (*_, wanted), got in results]
    yield share("Pins: a wrong label", wrong, most=0.01 if has_model else 0)


def ending_figures(results, has_model):
    def read_as(label, *kinds):
        return [kind in kinds for row, kind in results if row["label"] == label]

    yield share(
        "Waiting turns that end a run unremarked", read_as("blocking", "none"), most=0.01 if has_model else 0.03
    )
    yield share("Waiting turns that pass with a warning", read_as("blocking", "offers", "warned"))
    yield share("Offers read as waiting", read_as("offer", "waits"), most=0.15 if has_model else 1)
    yield share("Plain endings read as waiting", read_as("none", "waits"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--url", help="An OpenAI-compatible endpoint for the reader.")
    parser.add_argument("--model")
    parser.add_argument("--rows", type=int, default=sys.maxsize, help="A seeded sample of this many of each kind.")
    parser.add_argument("--from-id", default="", help="Only the endings from this id on.")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    account, failures = Account(), []

    def new_reader():
        return args.url and Reader(model_for("reader", args.model, args.url), account, failures.append)

    def sample(found):
        return random.Random(0).sample(found, min(args.rows, len(found)))

    def logged(measure, case):
        """The case and its result. The result is also printed at once, as a small model takes hours."""
        result = measure(case, new_reader)
        wanted = case["label"] if measure is outcome else case[3]
        print(json.dumps([case["id"] if measure is outcome else case[1], wanted, result]), file=sys.stderr)
        return case, result

    trials = list(pin_trials(rows(args.data / "rewordings.jsonl")))
    trials = sample([trial for trial in trials if trial[3]]) + sample([trial for trial in trials if not trial[3]])
    messages = [row for row in rows(args.data / "endings.jsonl") if row["id"] >= args.from_id]
    labels = ("blocking", "offer", "none")
    messages = [row for label in labels for row in sample([row for row in messages if row["label"] == label])]
    with ThreadPoolExecutor(args.jobs) as pool:
        read, pinned = pool.map(partial(logged, outcome), messages), pool.map(partial(logged, picked), trials)
        figures = [*pin_figures(list(pinned), bool(args.url)), *ending_figures(list(read), bool(args.url))]
    print("| Measure | Measured | Target | Holds |\n|---|---|---|---|")
    for name, value, target, holds in figures:
        print(f"| {name} | {value} | {target} | {target and ('yes' if holds else '**no**')} |")
    print(f"\nCalls to the reader: {len(account.spent)}. Readings that failed: {len(failures)}.")
    return not all(holds for *_, holds in figures)


if __name__ == "__main__":
    sys.exit(main())
