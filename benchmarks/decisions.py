"""The rules for one-off questions and for replies, on real questions: `python -m benchmarks.decisions FOLDER`.

FOLDER has `rewordings.jsonl`, pairs `a` and `b` of calls of the question tool. It has no labels for this, so the
questions are printed with their verdicts, to be read.
"""

import json
import sys
from pathlib import Path

from askgate.sensor.hooks.one_off_questions import is_one_off

from askgate.prose import changes_the_subject

if __name__ == "__main__":
    pairs = map(json.loads, Path(sys.argv[1], "rewordings.jsonl").read_text().splitlines())
    options = {pair[side]["question"]: pair[side]["options"] for pair in pairs for side in "ab"}
    for question in options:
        print("one-off " if is_one_off(question) else "lasting ", " ".join(question.split())[-120:])
    replies = [(question, option["label"]) for question, offered in options.items() for option in offered]
    taken = sum(not changes_the_subject(*reply) for reply in replies)
    print(f"{taken} of {len(replies)} labels count as a reply when typed under the bare question")
