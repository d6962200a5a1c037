from askgate.api import Decider as Decider
from askgate.api import evaluate as evaluate
from askgate.api import replay as replay
from askgate.api import run_scenario as run_scenario
from askgate.api import run_skill as run_skill
from askgate.errors import AskgateError as AskgateError
from askgate.errors import UsageError as UsageError
from askgate.harness.runs.result import RunResult as RunResult
from askgate.harness.suites.summary import Evaluation as Evaluation

__version__: str
