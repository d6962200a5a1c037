"""The report files that a command was asked for. Each format's code loads only when it is needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from askgate.harness.checks.evidence import Evidence
    from askgate.harness.runs.result import RunResult
    from askgate.harness.suites.summary import Evaluation


class Reports(NamedTuple):
    junit: Path | None = None
    html: Path | None = None
    markdown: Path | None = None

    def write(
        self, subject: "Evaluation | Sequence[RunResult]", replays: "Mapping[str, Evidence] | None" = None
    ) -> None:
        """Writes them, for runs one by one, and for an eval as cases by variants. `replays` has evidence by run id."""
        if self.junit:
            from askgate.harness.report.junit import write_junit

            write_junit(subject, self.junit)
        if self.html and isinstance(subject, Sequence):
            from askgate.harness.report.html.pages import write_report

            write_report(subject, self.html, replays=replays)
        elif self.html and not isinstance(subject, Sequence):
            from askgate.harness.report.html.comparison import write_eval_page

            write_eval_page(subject, self.html)
        if self.markdown:
            from askgate.harness.report.markdown import write_markdown

            write_markdown(subject, self.markdown)
