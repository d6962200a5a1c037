"""How many runs go at once: what the cases allow, what the budget can share, and what the provider takes."""

import ipaddress
import math
import os
import re
import time
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.plugins import Plugin
from askgate.harness.runs.result import RunResult
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.llm.messages import is_lasting

USUAL_JOBS = 4
_PAUSE_S = 3
_LEAST_SHARE_USD = 1.0
_RATE_LIMIT = re.compile(r"\b[45]29\b|rate.limit|too many requests|overloaded", re.IGNORECASE)


def jobs_for(specs: Iterable[RunSpec], channel: FallbackChoice) -> int:
    """How many to run at once if the user has not said: several, if they wait for a provider and share nothing.

    A directory or a helper serves runs in turn, and a model on the user's own machine would keep them waiting.
    """
    specs = list(specs)
    urls = {channel.decider_url, os.environ.get("ANTHROPIC_BASE_URL"), *(spec.judge_url for spec in specs)}
    if channel.decider_dir or channel.decider_cmd or any(url and _is_local(url) for url in urls):
        return 1
    is_live = any(spec.model_script is None for spec in specs)
    return USUAL_JOBS if is_live and not any(map(_may_share_state, specs)) else 1


def _may_share_state(spec: RunSpec) -> bool:
    """Whether a run reaches beyond its own folder, as another agent does for its login and perhaps a local model."""
    is_confined = not spec.allow_unsandboxed and os.environ.get("ASKGATE_SANDBOX") != "off"
    reaches_out = spec.mcp_config or spec.project_settings or spec.setup or spec.pass_env
    has_servers = spec.plugin_servers and any(Plugin(plugin).has_servers for plugin in spec.plugins)
    return bool(spec.agent_name != CLAUDE or not is_confined or reaches_out or has_servers)


def _is_local(url: str) -> bool:
    host = ""
    try:
        host = urlsplit(url).hostname or ""
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan"))


def lost_to_a_rate_limit(result: RunResult) -> bool:
    """Whether a live run has no score because of a limit that passes, unlike one on a day's or a week's use."""
    if result.model != "live" or result.outcome != "error":
        return False
    said = f"{result.why_error()} {result.blocker}"
    return bool(_RATE_LIMIT.search(said)) and not is_lasting(None, said)


class Pace:
    """The number of runs at once. It is halved when the provider refuses calls, and grows by one while it does not."""

    def __init__(self, on_change: Callable[[str], None] = lambda news: None) -> None:
        self.resumes_at = 0.0  # No run starts before this, on the monotonic clock.
        self._on_change = on_change
        self._limit: int | None = None
        self._eased_at, self._calm_runs = -math.inf, 0
        self.ample_usd = math.inf  # A share of the budget that is unlikely to cut a run short, once a cost is known.

    def at_once(self, jobs: int, left_usd: float | None = None) -> int:
        """The number now. With `left_usd`, so few that each gets an ample share of it."""
        affordable = jobs if left_usd is None else int(left_usd / self.ample_usd)
        return max(1, min(jobs, affordable, self._limit or jobs))

    def take(self, result: RunResult, started_at: float, at_once: int, jobs: int) -> None:
        """Learns from a run that was one of `at_once`. One from before the last easing says nothing of the new pace."""
        if result.cost:
            known = _LEAST_SHARE_USD if self.ample_usd == math.inf else self.ample_usd
            self.ample_usd = max(known, 3 * result.spent_usd)
        if started_at < self._eased_at:
            return
        if lost_to_a_rate_limit(result) or (result.model == "live" and result.retried_calls):
            self._calm_runs = 0
            if at_once > 1:
                self._limit, self._eased_at = at_once // 2, time.monotonic()
                self.resumes_at = self._eased_at + _PAUSE_S
                self._on_change(f"The provider refuses calls: after a pause, going on with {self._limit} at a time.")
        elif self._limit and self._limit < jobs:
            self._calm_runs += 1
            if self._calm_runs >= 2 * self._limit:
                self._limit, self._calm_runs = self._limit + 1, 0
                self._on_change(f"The provider keeps up: going on with {self._limit} at a time.")
