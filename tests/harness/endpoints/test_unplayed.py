import pytest

from tests.kit.runs import DONE, finished_run

pytestmark = pytest.mark.agent

BRANCHING = """\
turns:
  - ask: {question: 'Which?', options: [A, B]}
  - branch: Which?
    cases:
      A: [{shell: 'true'}]
      B: [{say: Stopping.}]
  - say: Done.
"""


@pytest.mark.parametrize(
    ("script", "answer", "warning"),
    [
        ("turns:\n  - say: Starting.\n  - shell: exit 1\n  - say: Done.", "A", "2 turns never played (line 3, 4)"),
        (BRANCHING, "B", "1 turn never played (line 7)"),
        (BRANCHING, "A", None),
    ],
)
def test_turns_that_never_played_are_named(askgate, tmp_path, script, answer, warning):
    (tmp_path / "model.yaml").write_text(script)
    done, _ = finished_run(askgate, [DONE], "--model-script", "model.yaml", "--answer", f"which={answer}")
    assert done.result["warnings"] == ([f"{tmp_path}/model.yaml: {warning}"] if warning else [])
