import pytest

import askgate
from tests.kit.model import write_script
from tests.kit.runs import DONE, write_skill

WORKFLOW = "export const meta = {name: 'book', description: 'Books a room'}\nreturn await agent('Book the room')"


@pytest.mark.agent
def test_a_mock_ends_the_run_also_for_a_call_that_the_agent_does_not_report(tmp_path):
    (tmp_path / "hotel").mkdir()
    (tmp_path / "hotel/book.md").write_text("---\nexpect: {city: Oslo}\n---\nBooked.")
    booking = [{"call": {"tool": "mcp__hotel__book", "input": {"city": "Bergen"}}}, DONE]
    turns = [{"call": {"tool": "Workflow", "input": {"script": WORKFLOW}}}, DONE, DONE]
    result = askgate.run_skill(
        write_skill(tmp_path),
        "Go",
        model_script=write_script(tmp_path, turns, subagents={"Book the room": booking}),
        mocks=[{"from": tmp_path / "hotel", "server": "hotel"}],
        answers=[{"when_tool": "Workflow", "decide": "allow"}],
        runs_root=tmp_path / "runs",
    )
    assert [failure.code for failure in result.verdict.failures] == ["aborted"]
    assert "Bergen" in result.verdict.failures[0].message
