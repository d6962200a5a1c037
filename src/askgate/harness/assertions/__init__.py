"""The assertions, one module a family."""

from askgate.harness.assertions import budgets, files, gates, outcome, skills, subagents, tasks, tools, transcript
from askgate.harness.assertions.kinds import Kind

FAMILIES = [module.family for module in (outcome, transcript, gates, tools, budgets, skills, tasks, subagents, files)]
KINDS: dict[str, Kind] = {key: kind for family in FAMILIES for key, kind in family.kinds.items()}
