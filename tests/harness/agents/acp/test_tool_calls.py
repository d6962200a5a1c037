from pathlib import Path

import pytest

from askgate.harness.agents.acp.tool_calls import AcpCall


def call(*updates, call_id="1"):
    made = AcpCall(call_id, Path("/work"), ["askgate", "shop"])
    for fields in updates:
        made.update(fields)
    return made


def test_an_edit_of_several_files_is_judged_by_the_one_outside_the_workspace():
    edit = call({"kind": "edit", "title": "Edit files", "locations": [{"path": "a"}, {"path": "../b"}]})
    assert (edit.name, edit.input["file_path"]) == ("Edit", "/work/../b")


def test_a_command_that_is_named_like_the_question_tool_is_a_command():
    command = call({"kind": "execute", "title": "askgate_ask_questions"})
    assert (command.is_ours, command.name) == (False, "Bash")


@pytest.mark.parametrize(
    "made",
    [
        call({"title": "shop_order"}, {"title": "Ordering"}),
        call({"title": "order(size: 2)"}, call_id="mcp_shop_order__7"),
        call({"title": "order (shop)", "_meta": {"toolName": "mcp__shop__order"}}),
        call({"kind": "execute", "rawInput": {"server": "shop", "tool": "order"}, "_meta": {"is_mcp_tool_call": 1}}),
    ],
)
def test_an_mcp_tool_has_one_name_on_every_agent(made):
    assert made.name == "mcp__shop__order"


@pytest.mark.parametrize(("code", "status"), [(0, "completed"), (3, "failed")])
def test_a_command_that_opencode_calls_completed_is_judged_by_its_exit_code(code, status):
    ending = {"status": "completed", "rawOutput": {"output": "", "metadata": {"exit": code}}}
    assert call({"kind": "execute", "title": "make"}, ending).status == status
