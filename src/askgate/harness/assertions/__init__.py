"""The assertions, one module a family."""

from askgate.harness.assertions import budgets, files, gates, outcome, skills, subagents, tasks, tools, transcript

FAMILIES = [module.family for module in (outcome, transcript, gates, tools, budgets, skills, tasks, subagents, files)]
KINDS = {key: kind for family in FAMILIES for key, kind in family.kinds.items()}
