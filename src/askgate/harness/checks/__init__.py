"""The assertions, in families that are the headings of the manual."""

from askgate.harness.checks.asking import ASKING
from askgate.harness.checks.commands import COMMANDS
from askgate.harness.checks.expectations import EXPECTATIONS
from askgate.harness.checks.files import FILES
from askgate.harness.checks.gates import GATES
from askgate.harness.checks.graders import GRADERS
from askgate.harness.checks.kinds import Kind
from askgate.harness.checks.outcome import BUDGETS, OUTCOME
from askgate.harness.checks.skills import SKILLS, TRIGGERS
from askgate.harness.checks.subagents import SUBAGENTS
from askgate.harness.checks.tasks import TASKS
from askgate.harness.checks.tools import TOOLS
from askgate.harness.checks.transcript import TRANSCRIPT

FAMILIES = [
    *(OUTCOME, TRANSCRIPT, GATES, ASKING, TOOLS, BUDGETS, SKILLS, TASKS, SUBAGENTS, FILES, COMMANDS),
    *(TRIGGERS, EXPECTATIONS, GRADERS),
]
KINDS: dict[str, Kind] = {key: kind for family in FAMILIES for key, kind in family.kinds.items()}
