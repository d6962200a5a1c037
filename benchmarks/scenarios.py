"""Loading and linting a scenario ten times as long."""

import time
from collections.abc import Callable
from pathlib import Path

from askgate.harness.cases.lint import lint
from askgate.harness.cases.loading import load_scenario
from benchmarks.kit import Figure, scratch

LINEAR = 12  # For ten times the size.
ASSERTIONS = (
    "transcript_contains: text {0}",
    r"transcript_not_matches: 'error {0}\b'",
    "tool_not_called: {{tool: Bash, input: {{command: 'rm {0}.*'}}}}",
    "artifact_text: {{artifact: outputs/{0}.md, contains: [a, b]}}",
    "file_absent: outputs/{0}-*.tmp",
)
RULES = (
    "{{when_question: 'question {0} (a|b)', choose: A}}",
    "{{when_tool: Bash, when_input: {{command: '^make {0}$'}}, decide: allow}}",
)


def cpu_ms(action: Callable[[Path], object], folder: Path, key: str, forms: tuple[str, ...], size: int) -> float:
    """The best of three files. No two entries are alike, so no cache helps."""
    times = []
    for _ in range(3):
        path = folder / f"{len(list(folder.iterdir()))}.yaml"
        entries = (forms[number % len(forms)].format(f"{path.stem}x{number}") for number in range(size))
        path.write_text(f"prompt: Go\n{key}:\n" + "".join(f"  - {entry}\n" for entry in entries))
        start = time.process_time()
        action(path)
        times.append((time.process_time() - start) * 1000)
    return min(times)


def lint_a_sound_file(path: Path) -> None:
    assert all("nothing is asserted" in problem.message for problem in lint(path))


def measure() -> list[Figure]:
    figures = []
    with scratch() as folder:
        for verb, action in (("Load", load_scenario), ("Lint", lint_a_sound_file)):
            for noun, key, forms in (("assertions", "assert", ASSERTIONS), ("rules", "answers", RULES)):
                few, many = (cpu_ms(action, folder, key, forms, size) for size in (500, 5000))
                figures.append(Figure(f"{verb} 5,000 {noun}", many, "ms", few * LINEAR, few, "500 of them"))
    return figures
