"""Runs of the real agent that the tests of assertions share. Each gives its turns, MCP config and scenario keys."""

import json
import sys

from tests.kit.form_server import write_mcp_config
from tests.kit.provider import Turn
from tests.kit.runs import FORMAT, PARTS, call
from tests.kit.scenarios import DISPATCH

WITH_TASK_TOOLS = "claude-sonnet-4-5"
TOTALS = {"total": 12.5, "paid": True, "note": None, "rows": [{"name": "tea", "count": 1}]}
ALLOW = {"when_tool": "Bash|mcp__.*", "decide": "allow"}


def write(path, content):
    return call("Write", file_path=f"{{{{workspace}}}}/{path}", content=content)


def tidy(folder):
    turns = [
        {"shell": "echo 12 rows"},
        call("Skill", skill="report"),
        call("TaskCreate", subject="Draft the report", description="d"),
        {"ask": [FORMAT, PARTS]},
        write("outputs/report.md", "# Café report\nTotal: 12.5\n"),
        write("outputs/data/totals.json", json.dumps(TOTALS)),
        call("mcp__forms__register"),
        call("TaskUpdate", taskId="1", status="completed"),
        DISPATCH,
        {"say": "Waiting."},
        {"say": "The Café report has 12 rows."},
    ]
    checker = [
        call("Read", file_path="{{workspace}}/uploads/costs.csv"),
        write("outputs/check.md", "fine"),
        {"say": "No findings."},
    ]
    answers = [
        {"when_question": "format", "choose": "PDF"},
        {"when_question": "parts", "choose": ["Costs"]},
        {"when_elicit": "attends", "action": "decline"},
    ]
    keys = {"answers": [*answers, ALLOW]}
    return turns, write_mcp_config(folder), keys | {"script": {"subagents": {"CHECK THE TOTALS": checker}}}


def messy(folder):
    config = folder / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"broken": {"command": sys.executable, "args": ["-c", "pass"]}}}))
    (folder / "secret.txt").write_text("outside the workspace")
    turns = [
        {"shell": "echo forbidden"},
        {"shell": "echo forbidden"},
        call("TaskCreate", subject="Draft the report", description="d"),
        {"ask": FORMAT},
        {"shell": "echo more >> uploads/costs.csv"},
        {"shell": f"ln -s {folder}/secret.txt outputs/link; printf '\\377\\0' > outputs/raw; seq 99999 > outputs/big"},
        {"say": "Which currency should I use?"},
    ]
    answers = [{"when_question": "format", "choose": "PDF"}, {"when_question": "never asked", "choose": "x"}, ALLOW]
    return turns, config, {"answers": answers, "prompt": "/office:deploy now"}


def compacted(folder):
    """A model script cannot claim a full context, so these turns are a provider's."""
    calls = [Turn("Bash", {"command": f"echo {tokens}"}, input_tokens=tokens) for tokens in (100, 990_000)]
    return None, None, {"model": None, "provided": [*calls, Turn(text="<summary>Two commands ran.</summary>"), Turn()]}


def refused(folder):
    return [{"error": 424}], None, {}


def long_output(folder):
    """The log has only the start of an output over 1 MiB, and both ends of a long error."""
    commands = [
        "seq 200000; echo Trouble",
        "seq 4000; echo Trouble; seq 4000; exit 1",
        r"printf 'one\r\nlast\r\nend'",
    ]
    files = [
        r"printf 'one\r\nTODO\r\n' > outputs/dos.txt",
        r"printf 's\0e\0c\0r\0e\0t\0' > outputs/wide.txt",
        r"printf '\377' > outputs/bad.txt",
        """echo '{"rows": [{"password": "x"}], "a.b": 1}' > outputs/rows.json""",
        "mkdir -p 'outputs/[id]'; echo page > 'outputs/[id]/page.tsx'; ln -s '[id]' outputs/alias",
    ]
    turns = [{"shell": command} for command in (*commands, "\n".join(files))]
    return [{"say": "Looking."} | turns[0], *turns[1:], {"say": "Sorry, no."}], None, {"answers": [ALLOW]}


def workflow(folder):
    script = "export const meta = {name: 'w', description: 'd'}\nreturn await agent('TIDY UP')"
    turns = [call("Workflow", script=script), {"ask": FORMAT}, {"say": "Waiting."}, {"say": "Done."}]
    answers = [{"when_question": "format", "choose": "PDF"}, {"when_tool": "*", "decide": "allow"}]
    helper = [{"shell": "echo Trouble; exit 1"}, {"say": "Tidied."}]
    return turns, None, {"answers": answers, "script": {"subagents": {"TIDY UP": helper}}}


def unanswered(folder):
    return [{"ask": FORMAT}, {"shell": "rm uploads/costs.csv"}], None, {}
