"""The end-of-turn hook, against a bare interpreter's start, and a write to a large ledger."""

import itertools
import json
from pathlib import Path

from askgate.sensor.install.installer import choose_decisions
from askgate.sensor.ledger.decisions import DecisionLog
from askgate.sensor.ledger.markers import open_marker
from askgate.sensor.ledger.project import Project
from benchmarks.kit import ASKGATE, Figure, bare_interpreter, medians_ms, run, scratch
from tests.kit import transcripts

MANY = 10_000
HOOK = (ASKGATE, "clarify-gate", "--hook", "claude", "--from", "user")


def project_with(root: Path, questions: int) -> Path:
    """One question is written by askgate itself, and the rest are copies of it."""
    run("git", "init", root)
    if questions:
        project = Project(root)
        scope = project.change("checkout")
        open_marker(project, scope, "q1", "Which auth model do the partners' servers use?", "clarify")
        head, entry = Path(scope.path).read_text().split("questions:\n")
        copies = "".join(entry.replace("q1", f"q{n}") for n in range(questions))
        Path(scope.path).write_text(f"{head}questions:\n{copies}")
    return root


def in_free_layout(root: Path) -> Path:
    """A comment at a line's end takes the ledger to the YAML parser."""
    path = Path(Project(root).change("checkout").path)
    path.write_text(path.read_text().replace("version: 1", "version: 1  # Edited by hand."))
    return root


def just_edited(root: Path, end_turn):
    def action() -> None:
        with open(Project(root).change("checkout").path, "a") as ledger:
            ledger.write("# Once more.\n")
        end_turn()

    return action


def among_sessions(root: Path) -> Path:
    sessions = root / ".forge/clarify/sessions"
    sessions.mkdir()
    for n in range(MANY):
        (sessions / f"other-{n}.yaml").write_text("version: 1\nquestions: []\n")
    return root


def with_decisions(root: Path) -> Path:
    """One decision is written by askgate itself, and the rest are copies about other queues."""
    choose_decisions(root, None, None, dry_run=False)
    log = DecisionLog(Project(root))
    log.add("Which retry limit should the queue number 0 have?", "Ten, and then an alert", "claude", "AskUserQuestion")
    first = json.loads(log.data())
    copies = (first | {"id": f"{n:08x}", "question": first["question"].replace("0", str(n))} for n in range(MANY))
    Path(log.path).write_text("".join(json.dumps(copy) + "\n" for copy in copies))
    return root


def hook(root: Path, expected: str, session="mine"):
    """A warning comes once in each conversation, so `session` may be a function that names a new one."""

    def end_turn() -> None:
        payload = {"session_id": session() if callable(session) else session, "cwd": str(root)}
        printed = run(*HOOK, input=json.dumps(payload).encode()).stdout
        assert expected in printed.decode() if expected else not printed

    return end_turn


def turn_in_transcript(root: Path, megabytes: int, last_message: str, expected: str):
    """Each round adds a turn to the transcript, and then ends it."""
    path = root / "transcript.jsonl"
    earlier = transcripts.append(
        path, transcripts.user("Go on."), *(transcripts.says("word " * 400) for _ in range(40))
    )
    path.write_bytes(earlier.read_bytes() * (1 + megabytes * 1_000_000 // path.stat().st_size))
    numbers = itertools.count()

    def end_turn() -> None:
        said = last_message.format(next(numbers))
        transcripts.append(path, transcripts.user("Go on."), transcripts.edits(), transcripts.says(said))
        payload = {"session_id": "mine", "cwd": str(root), "transcript_path": str(path), "last_assistant_message": said}
        printed = run(*HOOK, input=json.dumps(payload).encode()).stdout
        assert expected in printed.decode() if expected else not printed

    return end_turn


def open_in(root: Path):
    return lambda: run(ASKGATE, "clarify", "open", "--change", "checkout", "--question", "One more?", cwd=root)


def ledger_figures(folder: Path) -> list[Figure]:
    new = map(str, itertools.count()).__next__
    bare, empty, few, edited, crowded = medians_ms(
        bare_interpreter,
        hook(project_with(folder / "empty", 0), ""),
        hook(project_with(folder / "few", 5), "2 more", new),
        hook(in_free_layout(project_with(folder / "edited", 5)), "2 more", new),
        hook(among_sessions(project_with(folder / "crowded", 5)), "2 more", new),
        rounds=31,
    )
    large = in_free_layout(project_with(folder / "many-edited", MANY))
    many, many_edited, open_tenth, open_many = medians_ms(
        hook(project_with(folder / "many", MANY), f"{MANY - 3} more", new),
        just_edited(large, hook(large, f"{MANY - 3} more", new)),
        open_in(in_free_layout(project_with(folder / "open-tenth", MANY // 10))),
        open_in(in_free_layout(project_with(folder / "open-many", MANY))),
        rounds=3,
    )
    start = (bare, "a bare interpreter")
    return [
        Figure("Hook, no ledger", empty, "ms", 2.5 * bare, *start),
        Figure("Hook, 5 open questions", few, "ms", 3.5 * bare, *start),
        Figure("Hook, 5 open questions in free-form YAML", edited, "ms", 3.5 * bare, *start),
        Figure("Hook, beside 10,000 other sessions", crowded, "ms", 1.15 * few, few, "without them"),
        Figure("Hook, 10,000 open questions", many, "ms", 1000, *start),
        Figure("Hook, 10,000 open questions in free-form YAML, just edited", many_edited, "ms", 1000, *start),
        Figure(
            "`clarify open`, 10,000 questions in free-form YAML", open_many, "ms", 12 * open_tenth, open_tenth, "1,000"
        ),
    ]


def turn_figures(folder: Path) -> list[Figure]:
    cases = {
        "a plain turn": (0, "The orders page is finished.", ""),
        "a finding, late in 100 MB of transcript": (100, "Done. I assumed that tax is {} percent.", "assumed"),
        "a plain turn, with 10,000 decisions": (0, "The orders page is finished.", ""),
        "a question that is among 10,000 decisions": (0, "Which retry limit should the queue number {} have?", "Ten"),
    }
    roots = [with_decisions(project_with(folder / f"turn-{n}", 0)) for n in range(len(cases))]
    Path(DecisionLog(Project(roots[0])).path).unlink()
    turns = (turn_in_transcript(root, *case) for root, case in zip(roots, cases.values(), strict=True))
    bare, *times = medians_ms(bare_interpreter, *turns, rounds=31)
    start = (bare, "a bare interpreter")
    return [Figure(f"Hook, {name}", taken, "ms", 3.5 * bare, *start) for name, taken in zip(cases, times, strict=True)]


def measure() -> list[Figure]:
    with scratch() as folder:
        return ledger_figures(folder) + turn_figures(folder)
