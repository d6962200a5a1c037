"""How well the simulated user splits a message into items, and which facts it gives away.

DATA is a folder with two files. A row of `messages.jsonl` has a real model's `text` and its model-labelled number of
`items`. A row of `facts.jsonl` has a task's `facts`, and `questions`, each with its `question` and the index of its
`fact`. Tasks with one fact are left out. Without --url, only the rules are measured.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from askgate.errors import AskgateError
from askgate.gates.types import Question, QuestionGate
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.protocol import Ask
from askgate.harness.deciders.simulated_user import SimulatedUser
from askgate.harness.user import User
from askgate.prose import items_in
from askgate.support.key_shapes import token_spans
from askgate.support.redaction import for_sharing

MEASURES = {
    "items": "Items: within one",
    "removed": "Facts: one given away when the right one has been removed",
    "right": "Facts: the right one, and no other",
}
SEED = 1
PROMPT = "user   Solve the task that I gave you."


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def items_for(user, message):
    gate = QuestionGate("g", (Question(message),), prose=True)
    ask = Ask(gate, "run", "", lambda _seconds: time.sleep(1), conversation=PROMPT)
    return SimulatedUser(user, Fail()).decide(ask).items


def is_within_one(user, row):
    return abs(len(items_for(user, row["text"])) - row["items"]) <= 1


def facts_given(user, facts, question):
    knows = {f"fact{number}": fact for number, fact in enumerate(facts, 1)}
    return {knows[name] for item in items_for(user(knows=knows), question) for name in item.facts}


def gives_the_right_fact(user, facts, question, right):
    return facts_given(user, facts, question) == {right}


def gives_another_fact(user, facts, question, right):
    return bool(facts_given(user, [fact for fact in facts if fact != right], question))


def questions(tasks):
    """Each distinct question, with its task's facts and the right one. A task with one fact is too easy."""
    distinct = {
        asked["question"]: (task["facts"], asked["question"], task["facts"][asked["fact"]])
        for task in tasks
        for asked in task["questions"]
        if len(set(task["facts"])) > 1
    }
    return list(distinct.values())


def trials(data, user, measure):
    """A call for each row of the measure, in a seeded order."""
    if measure == "items":
        knower = user(knows={"name": "My name is Sam."})
        calls = [partial(is_within_one, knower, row) for row in rows(data / "messages.jsonl")]
    else:
        trial = gives_the_right_fact if measure == "right" else gives_another_fact
        calls = [partial(trial, user, *row) for row in questions(rows(data / "facts.jsonl"))]
    return random.Random(SEED).sample(calls, len(calls))


def measure_rules(data):
    """The rules were tuned on the first two rows of every four."""
    messages = rows(data / "messages.jsonl")
    for part, positions in (("tuned on", (0, 1)), ("held out", (2, 3))):
        own = [row for index, row in enumerate(messages) if index % 4 in positions]
        near = sum(abs(len(items_in(row["text"])) - row["items"]) <= 1 for row in own)
        print(f"{near:3} of {len(own)}  Items by the rules: within one, {part}")


def measure_model(name, calls, at_once):
    tally = Counter()
    for_sharing().redact(PROMPT)  # Or each thread would load the redactor and its scanner for itself.
    token_spans(PROMPT)
    with ThreadPoolExecutor(at_once) as pool:
        running = {pool.submit(call): call for call in calls}
        for future in as_completed(running):
            try:
                outcome = future.result()
            except AskgateError:
                outcome = None
            tally[outcome] += 1
            print(f"{outcome}: {json.dumps(running[future].args[1:])}", file=sys.stderr, flush=True)
    print(f"{tally[True]:3} of {len(calls)}  {name} ({tally[None]} with no valid reply)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.simulated_user", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--url", help="An OpenAI-compatible endpoint.")
    parser.add_argument("--model")
    parser.add_argument("--measure", action="append", choices=MEASURES)
    parser.add_argument("--rows", type=int, default=100, help="The most rows for each measure.")
    parser.add_argument("--at-once", type=int, default=1)
    given = parser.parse_args()
    measure_rules(given.data)
    for measure in (given.measure or MEASURES) if given.url else ():
        calls = trials(given.data, partial(User, model=given.model, url=given.url), measure)
        measure_model(MEASURES[measure], calls[: given.rows], given.at_once)
