"""Starting a run's mock MCP servers, and ending the run when one of them fails or aborts it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from askgate.harness.events import Event, ToolReturned
from askgate.harness.runs.supervisor import StopRun
from askgate.harness.spec import RunSpec
from askgate.llm.spending import Account

if TYPE_CHECKING:
    from askgate.harness.mocks.serving import MockServers


class Mocking:
    """The mocks of one run. A run without any never imports the `mcp` package."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._servers: MockServers | None = None

    @property
    def tools(self) -> list[str]:
        return [mock.full_name for mock in self._servers.mocks] if self._servers else []

    @contextmanager
    def serving(self, spec: RunSpec, private_dir: Path) -> Iterator[RunSpec]:
        """Gives the spec to start the agent with."""
        if not spec.mocks:
            yield spec
            return
        from askgate.harness.mocks.serving import MockServers

        self._servers = MockServers(spec, self._account)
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
