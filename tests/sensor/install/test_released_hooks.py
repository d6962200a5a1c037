"""The first release's hook commands and ledger, under this askgate and with no new install."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.kit import BIN
from tests.kit.ledgers import change_path, make_project, states

FORMATS = Path(__file__).parents[2] / "fixtures/formats"


def run_hook(root, event, **payload):
    (group,) = json.loads((FORMATS / "installed-1/settings.json").read_text())["hooks"][event]
    return subprocess.run(
        ["sh", "-c", group["hooks"][0]["command"]],
        input=json.dumps({"session_id": "s1", "cwd": str(root), **payload}),
        env=os.environ | {"PATH": f"{BIN}:{os.defpath}"},
        cwd=root,
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def test_they_warn_and_witness_and_keep_no_answer(tmp_path):
    ledger = change_path(make_project(tmp_path))
    ledger.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(FORMATS / "ledger-1.yaml", ledger)
    assert "still open: q1: Which auth model?" in run_hook(tmp_path, "Stop")

    asked = {"questions": [{"question": "Which auth model?"}]}
    call = {"tool_name": "AskUserQuestion", "tool_use_id": "call-1", "tool_input": asked}
    assert run_hook(tmp_path, "PreToolUse", **call) == ""
    assert run_hook(tmp_path, "PostToolUse", **call, tool_response={"answers": {"Which auth model?": "Passkeys"}}) == ""
    assert run_hook(tmp_path, "Stop") == ""
    assert states(ledger) == {"q1": "witnessed", "q2": "witnessed", "q3": "claimed", "q4": "waived"}
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"Passkeys" in file.read_bytes()]
