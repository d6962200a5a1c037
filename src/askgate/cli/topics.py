"""The order of help: what the common path needs comes first, and the rest under the heading of its topic."""

import re

import click

COMMANDS_BY_TOPIC = {
    "Start here": "demo doctor draft eval improve replay",
    "Try a skill and answer it": "skill gates answer watch decide explore",
    "Write and run scenarios": "scaffold lint assertions run record probe-dispatch",
    "Look at results": "show report compare diff status prune",
    "Watch your own agent": "audit init install uninstall decisions clarify clarify-gate guide",
}
_FLAGS_BY_TOPIC = {
    "From a conversation": "from-transcript line conversation",
    "Which cases": "case tag skill shard",
    "Limits": "jobs max-runs max-turns max-replies timeout resume",
    "Results": "threshold junit markdown record redact output-format",
    "The agent": "agent agent-cmd model effort model-script no-model-script follow-up plugin mcp-config clarify",
    "The workspace": "project project-settings setup env pass-env upload folder",
    "Who answers the agent": "answer answer-policy user on-unanswered decider-dir decider-cmd decider-llm intent "
    "exact-pins turn-ends no-reader allow-stall",
    "Answers to a permission or a form": "allow grant deny decline cancel",
    "Other models": "writer-model writer-url judge-model judge-url decider-model decider-url",
    "Permissions and trust": "permission-mode permissions allow-ungated allow-unsandboxed trust-suite scaffold",
}
_MOST_IN_ONE_LIST = 10


def write_flags(command: click.Command, context: click.Context, formatter: click.HelpFormatter) -> None:
    """Lists a command's flags. Those come first that its own description names, or that have no topic."""
    flags = (flag for flag in command.get_params(context) if isinstance(flag, click.Option))
    rows = {flag.opts[0]: row for flag in flags if (row := flag.get_help_record(context))}
    named = rows if len(rows) <= _MOST_IN_ONE_LIST else re.findall(r"--[\w-]+", command.help or "")
    topics = {
        topic: [rows.pop(flag) for name in names.split() if (flag := f"--{name}") in rows and flag not in named]
        for topic, names in _FLAGS_BY_TOPIC.items()
    }
    for topic, listed in ({"Options": list(rows.values())} | topics).items():
        if listed:
            with formatter.section(topic):
                formatter.write_dl(listed)
