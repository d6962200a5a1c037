"""The baseline for live runs: Claude Code on the same script, with the least client that can answer it."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

from askgate.harness.agents.claude import control
from askgate.harness.agents.claude.command import command_line, environment
from askgate.harness.agents.claude.sandbox import temporary_folder
from askgate.harness.agents.protocol import Launch
from askgate.harness.endpoints.script import load_script
from askgate.harness.endpoints.scripted import ScriptedModel
from askgate.harness.endpoints.server import serve
from askgate.harness.spec import RunSpec


def bare_agent(skill: Path, script: Path, prompt: str) -> None:
    """It has the same flags and sandbox, takes the first option, and allows everything."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "work")
        (workspace / "outputs").mkdir(parents=True)
        (temporary := temporary_folder(workspace.parent)).mkdir()
        with serve(ScriptedModel(load_script(script), workspace)) as url:
            spec = RunSpec(name="bare", prompt=prompt, plugins=[str(skill)])
            launch = Launch(spec=spec, workspace=workspace, private_dir=Path(folder), model_url=url, offline=True)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
            command = command_line(launch, sandboxed=True)
            with subprocess.Popen(command, env=environment(launch), cwd=workspace, **pipes) as agent:
                _converse(agent, prompt)
        shutil.rmtree(temporary)


def _converse(agent: subprocess.Popen, prompt: str) -> None:
    for opening in (control.initialize(), control.user_message(prompt, str(uuid4()))):
        print(json.dumps(opening), file=agent.stdin)
    for message in map(json.loads, agent.stdout):
        if message["type"] == "control_request":
            tool_input = message["request"]["input"]
            if "questions" in tool_input:
                tool_input["answers"] = {one["question"]: one["options"][0]["label"] for one in tool_input["questions"]}
            body = {"behavior": "allow", "updatedInput": tool_input}
            response = {"subtype": "success", "request_id": message["request_id"], "response": body}
            print(json.dumps({"type": "control_response", "response": response}), file=agent.stdin)
        elif message["type"] == "result":
            assert not message["is_error"], message
            agent.stdin.close()
