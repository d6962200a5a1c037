"""The end-of-turn hook, against a bare interpreter's start."""

import json
from pathlib import Path

from askgate.sensor.ledger.markers import open_marker
from askgate.sensor.ledger.project import Project
from benchmarks.kit import ASKGATE, Figure, bare_interpreter, medians_ms, run, scratch

MANY = 10_000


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


def hook(root: Path, expected: str):
    payload = json.dumps({"session_id": "mine", "cwd": str(root)}).encode()

    def end_turn() -> None:
        printed = run(ASKGATE, "clarify-gate", "--hook", "claude", "--from", "user", input=payload).stdout
        assert expected in printed.decode() if expected else not printed

    return end_turn


def measure() -> list[Figure]:
    with scratch() as folder:
        bare, empty, few, edited, crowded = medians_ms(
            bare_interpreter,
            hook(project_with(folder / "empty", 0), ""),
            hook(project_with(folder / "few", 5), "5 unresolved"),
            hook(in_free_layout(project_with(folder / "edited", 5)), "5 unresolved"),
            hook(among_sessions(project_with(folder / "crowded", 5)), "5 unresolved"),
            rounds=41,
        )
        large = in_free_layout(project_with(folder / "many-edited", MANY))
        many, many_edited = medians_ms(
            hook(project_with(folder / "many", MANY), f"{MANY} unresolved"),
            just_edited(large, hook(large, f"{MANY} unresolved")),
            rounds=5,
        )
    start = (bare, "a bare interpreter")
    return [
        Figure("Hook, no ledger", empty, "ms", 2 * bare, *start),
        Figure("Hook, 5 open questions", few, "ms", 3 * bare, *start),
        Figure("Hook, 5 open questions in free-form YAML", edited, "ms", 3 * bare, *start),
        Figure("Hook, beside 10,000 other sessions", crowded, "ms", 1.15 * few, few, "without them"),
        Figure("Hook, 10,000 open questions", many, "ms", 1000, *start),
        Figure("Hook, 10,000 open questions in free-form YAML, just edited", many_edited, "ms", 1000, *start),
    ]
