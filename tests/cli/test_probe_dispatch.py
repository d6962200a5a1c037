import pytest

from tests.kit.model import write_script
from tests.kit.runs import DONE, call
from tests.kit.scenarios import DISPATCH, write_plugin

pytestmark = pytest.mark.agent

CHECKING = [
    call("Read", file_path="{{workspace}}/uploads/costs.csv"),
    call("Write", file_path="{{workspace}}/../elsewhere.md", content="x"),
    call("Write", file_path="{{workspace}}/outputs/check.md", content="fine"),
    {"say": "No findings."},
]


@pytest.fixture
def probe(askgate, tmp_path):
    def run(turns, *flags, code):
        (tmp_path / "costs.csv").write_text("tea,3\n")
        script = write_script(tmp_path, [*turns, DONE, DONE, DONE], subagents={"CHECK THE TOTALS": CHECKING})
        options = ("--upload=costs.csv", f"--model-script={script}", "--output-format=json")
        return askgate("probe-dispatch", write_plugin(tmp_path), "Check it.", *options, *flags, code=code)

    return run


def test_it_reports_what_the_one_sub_agent_did(probe):
    done = probe([DISPATCH], "--expect-write=outputs/check.md", code=0)
    (report,) = done.json["dispatches"]
    assert "elsewhere.md" in report.pop("denials")[0]
    assert report == {
        "agentType": "office:checker",
        "description": "Check the totals",
        "status": "completed",
        "filesRead": ["uploads/costs.csv"],
        "filesWritten": ["outputs/check.md"],
        "errors": [],
        "delivered": True,
    }
    assert "sub-agent office:checker (completed)\n  read: uploads/costs.csv" in done.stderr


def test_a_file_that_was_denied_or_that_the_main_agent_wrote_is_not_delivered(probe):
    own = call("Write", file_path="{{workspace}}/outputs/elsewhere.md", content="x")
    done = probe([own, DISPATCH], "--expect-write=elsewhere.md", code=1)
    assert done.json["dispatches"][0]["delivered"] is False


@pytest.mark.parametrize(
    ("turns", "told"), [([], "0 sub-agents"), ([{"call": [DISPATCH["call"]] * 2}], "2 sub-agents")]
)
def test_any_other_number_of_sub_agents_fails(probe, turns, told):
    assert f"exactly one sub-agent failed: {told}" in probe(turns, code=1).stderr
