import json
from pathlib import Path

import pytest

from askgate.gates.patterns import names_tool
from tests.kit.hosts import DEFAULT_MODELS, hosts_path
from tests.kit.model import write_script


class SkillRuns:
    """`askgate skill` on a small plugin, with a scripted model."""

    def __init__(self, askgate, folder):
        self.askgate = askgate
        self.folder = folder
        self.plugin = folder / "reports"
        skill = self.plugin / "skills" / "report"
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text("---\nname: report\ndescription: Writes reports.\n---\nBe brief.\n")

    def start(self, *flags, turns=None, rules=None, prompt="Go", env=None, **script):
        if turns is not None:
            flags += ("--model-script", write_script(self.folder, turns, **script))
        if rules is not None:
            (self.folder / "rules.yaml").write_text(json.dumps(rules))
            flags += ("--answer-policy", "rules.yaml")
            if any(rule.get("decide") == "allow" and names_tool(rule["when_tool"], "Bash") for rule in rules):
                flags += ("--allow-unsandboxed",)
        command = ("--run-dir", "runs", "skill", self.plugin, prompt, "--output-format", "json")
        return self.askgate.start(*command, "--timeout", 150_000, *flags, env=env)

    def start_on(self, agent, *flags, **options):
        env = {} if agent == "claude" else {"PATH": hosts_path(agent)}
        if agent in DEFAULT_MODELS and "--model" not in flags:
            flags += ("--model", DEFAULT_MODELS[agent])
        return self.start("--agent", agent, *flags, env=env, **options)

    def __call__(self, *flags, code=0, **options):
        return self.askgate.finish(self.start(*flags, **options), code)

    def on(self, agent, *flags, code=0, **options):
        return self.askgate.finish(self.start_on(agent, *flags, **options), code)

    @staticmethod
    def work(finished):
        return Path(finished.result["outDir"]) / "work"

    @staticmethod
    def events(finished, kind):
        lines = (Path(finished.result["outDir"]) / "events.jsonl").read_text().split("\n")
        return [event for event in map(json.loads, filter(None, lines)) if event["event"] == kind]


@pytest.fixture
def skill(askgate, tmp_path):
    return SkillRuns(askgate, tmp_path)
