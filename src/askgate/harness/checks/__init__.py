"""The assertions, one module a family."""

from askgate.harness.checks import (
    asking,
    budgets,
    commands,
    expectations,
    files,
    gates,
    graders,
    outcome,
    skills,
    subagents,
    tasks,
    tools,
    transcript,
    triggers,
)
from askgate.harness.checks.kinds import Kind

FAMILIES = [
    module.family
    for module in (
        outcome,
        transcript,
        gates,
        asking,
        tools,
        budgets,
        skills,
        tasks,
        subagents,
        files,
        commands,
        triggers,
        expectations,
        graders,
    )
]
KINDS: dict[str, Kind] = {key: kind for family in FAMILIES for key, kind in family.kinds.items()}
