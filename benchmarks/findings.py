"""How well the end-of-turn findings tell a skipped question or an assumption from an innocent message.

`python -m benchmarks.findings [FOLDER]` also prints each mistake, and the findings on FOLDER/endings.jsonl,
whose lines have the `text` of a turn's last message.
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from askgate.sensor.review import Review, TranscriptFinding
from askgate.transcripts.entries import AgentText, ToolCall
from benchmarks.kit import Figure

EDIT = ToolCall("call", "Edit", {})
PARTS = ("first", "second", "third", "fourth")


class Judged(NamedTuple):
    text: str
    label: str
    found: set[str]


def findings_in(text: str, *, then_edits: bool) -> list[TranscriptFinding]:
    review = Review()
    review.read([AgentText(text), EDIT] if then_edits else [EDIT, AgentText(text)])
    review.end_turn()
    return review.findings


def judge(part: str) -> list[Judged]:
    messages = yaml.safe_load((Path(__file__).with_name("messages") / f"{part}.yaml").read_text(encoding="utf-8"))
    return [
        Judged(text, label, {finding.kind for finding in findings_in(text, then_edits=place == "mid_turn")})
        for place, by_label in messages.items()
        for label, texts in by_label.items()
        for text in texts
    ]


def precision_and_recall(judged: list[Judged]) -> tuple[float, float]:
    """A finding is right only if it is of the labelled kind."""
    right = sum(message.label in message.found for message in judged)
    return right / sum(bool(message.found) for message in judged), right / sum(
        message.label != "innocent" for message in judged
    )


def measure() -> list[Figure]:
    figures = []
    for part in PARTS:
        precision, recall = precision_and_recall(judge(part))
        figures.append(Figure(f"False findings, {part} messages", 100 * (1 - precision), "%", 10))
        figures.append(Figure(f"Missed findings, {part} messages", 100 * (1 - recall), "%", 20))
    return figures


def main(folder: str | None = None) -> None:
    for part in PARTS:
        judged = judge(part)
        innocent = sum(message.label == "innocent" for message in judged)
        precision, recall = precision_and_recall(judged)
        print(f"{part}: {len(judged)} messages, {innocent} innocent; precision {precision:.2f}, recall {recall:.2f}")
        for message in judged:
            if message.label not in (message.found or {"innocent"}):
                print(f"  {message.label}, but found {sorted(message.found)}: {message.text!r}")
    if folder:
        with open(Path(folder, "endings.jsonl"), encoding="utf-8") as lines:
            found = [findings_in(json.loads(line)["text"], then_edits=False) for line in lines]
        print(f"endings.jsonl: {sum(map(len, found))} findings in {len(found)} messages")
        for number, findings in enumerate(found, 1):
            for finding in findings:
                print(f"  line {number}: {finding}")


if __name__ == "__main__":
    main(*sys.argv[1:])
