"""Which real answers would be recalled: `python -m benchmarks.decisions FOLDER`.

FOLDER has `rewordings.jsonl`, pairs `a` and `b` of calls of the question tool. It has no labels for this, so each
question is printed with its first option and the verdict, to be read.
"""

import json
import sys
from pathlib import Path

from askgate.prose import changes_the_subject, is_consent, is_lasting

if __name__ == "__main__":
    pairs = map(json.loads, Path(sys.argv[1], "rewordings.jsonl").read_text().splitlines())
    options = {pair[side]["question"]: pair[side]["options"] for pair in pairs for side in "ab"}
    for question, offered in options.items():
        answer = offered[0]["label"]
        verdict = (
            "consent" if is_consent(question, answer) else "lasting" if is_lasting(question, answer) else "passing"
        )
        print(verdict, " ".join(question.split())[-120:], "→", answer)
    replies = [(question, option["label"]) for question, offered in options.items() for option in offered]
    taken = sum(not changes_the_subject(*reply) for reply in replies)
    print(f"{taken} of {len(replies)} labels count as a reply when typed under the bare question")
