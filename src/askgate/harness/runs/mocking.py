"""Starting a run's mock MCP servers, and ending the run when one of them fails or aborts it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from askgate.harness.events import Event, ToolReturned, Usage
from askgate.harness.runs.spending import Spending
from askgate.harness.runs.supervisor import StopRun
from askgate.harness.spec import RunSpec

if TYPE_CHECKING:
    from askgate.harness.mocks.serving import MockServers


class Mocking:
    """It does nothing for a run without mocks, so such a run never imports the `mcp` package."""

    def __init__(self) -> None:
        self._servers: MockServers | None = None

    @property
    def tools(self) -> list[str]:
        return [mock.full_name for mock in self._servers.mocks] if self._servers else []

    @property
    def spent(self) -> list[Spending]:
        completions = self._servers.responder.completions if self._servers else []
        return [Spending("mocks", one.usage or Usage(), one.cost_usd) for one in completions]

    @contextmanager
    def serving(self, spec: RunSpec, private_dir: Path) -> Iterator[RunSpec]:
        """Gives the spec to start the agent with."""
        if not spec.mocks:
            yield spec
            return
        from askgate.harness.endpoints.judges import judge_of
        from askgate.harness.mocks.serving import MockServers

        self._servers = MockServers(spec, judge_of(spec))
        with self._servers.serving(private_dir) as config:
            yield replace(spec, mcp_config=str(config), plugin_servers=False)
        self._raise_if_ended()  # The agent reports no result for some calls, such as those of a workflow.

    def observe(self, event: Event) -> None:
        if isinstance(event, ToolReturned):
            self._raise_if_ended()

    def _raise_if_ended(self) -> None:
        if self._servers and self._servers.fault:
            raise self._servers.fault
        if self._servers and self._servers.abort_reason:
            raise StopRun("aborted", self._servers.abort_reason)
