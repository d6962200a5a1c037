"""The assertions, one module a family."""

from askgate.harness.assertions import (
    budgets,
    commands,
    files,
    gates,
    outcome,
    skills,
    subagents,
    tasks,
    tools,
    transcript,
)
from askgate.harness.assertions.kinds import Kind

FAMILIES = [
    module.family for module in (outcome, transcript, gates, tools, budgets, skills, tasks, subagents, files, commands)
]
KINDS: dict[str, Kind] = {key: kind for family in FAMILIES for key, kind in family.kinds.items()}
