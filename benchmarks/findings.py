"""How well the end-of-turn findings tell a skipped question or an assumption from an innocent message.

`python -m benchmarks.findings [FOLDER]` prints each mistake on the model-written messages. With FOLDER/turns.jsonl it
measures the audit on real conversations: each row has a `source`, transcript `lines`, and a label for each of `KINDS`.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

from askgate.sensor.audit.conversations import History
from askgate.sensor.review import Review, TranscriptFinding
from askgate.transcripts.entries import AgentText, ToolCall
from benchmarks.kit import Figure

EDIT = ToolCall("call", "Edit", {})
PARTS = ("first", "second", "third", "fourth")
KINDS = ("went_on", "assumed", "corrected", "left_unanswered")
HELD_OUT = ("entireio/git-sync", "entireio/entire-graph", "desplega-ai/agent-swarm")  # No rule was tuned on these.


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


def kinds_in(lines: list[object]) -> set[str]:
    """What the audit finds in a window: a typed message, the agent's turn and the next typed message."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "window.jsonl")
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        (conversation,) = History([file]).conversations
    outcomes = {asked.outcome for asked in conversation.questions if asked.how == "prose"}
    found = ("went_on" in outcomes, conversation.assumptions, conversation.corrections, "unanswered" in outcomes)
    return {kind for kind, is_found in zip(KINDS, found, strict=True) if is_found}


def print_real_figures(file: Path) -> None:
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    for title, is_held_out in (("tuned on", False), ("held out", True)):
        part = [(row, kinds_in(row["lines"])) for row in rows if (row["source"] in HELD_OUT) == is_held_out]
        print(f"{len(part)} windows, {title}:")
        for kind in KINDS:
            flagged = [row[kind] for row, found in part if kind in found]
            right, labelled = sum(flagged), sum(row[kind] for row, _ in part)
            print(f"  {kind}: precision {right}/{len(flagged)}, recall {right}/{labelled}")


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
        print_real_figures(Path(folder, "turns.jsonl"))


if __name__ == "__main__":
    main(*sys.argv[1:])
