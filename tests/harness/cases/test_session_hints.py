import pytest

from askgate.harness.cases.lint import lint


@pytest.mark.parametrize(
    ("line", "severity", "words"),
    [
        ("session: {env: {A: $HOME, PATH: $PATH}}", "warning", "$HOME in the value of A"),
        ("session: {follow_ups: [Go on.]}", "error", "top level"),
        ("session: {setup: git init}", "error", "[brackets]"),
        ("session: {setup: [git commit -m fix: it]}", "error", "in quotes"),
        ("  - command: make test", "error", "The keys here are: run"),
    ],
)
def test_a_slip_says_how_to_write_it(tmp_path, line, severity, words):
    (path := tmp_path / "a.yaml").write_text(f"prompt: Go.\nassert:\n  - result: success\n{line}\n")
    (problem,) = lint(path)
    assert (problem.severity, "a.yaml:4" in problem.message) == (severity, True)
    assert words in problem.message + problem.hint
