"""Which sections of a skill its suite guards: each is cut out in turn, to see whether a case falls."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from markdown_it import MarkdownIt
from msgspec import Struct

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.authoring.experiment import Experiment, Halted, OutOfRuns
from askgate.harness.authoring.versions import INCLUDED, SkillVersion, Texts, Versions
from askgate.harness.cases.scenario import Case
from askgate.harness.events import Fault
from askgate.harness.runs.folder import RunFolder
from askgate.harness.suites.falls import fell_far
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.results import TrialResult
from askgate.support.front_matter import SKILL_FILE, split_front_matter
from askgate.support.text import one_line

_TELLING_LINE = 24  # Characters. Whoever was shown such a line has probably read its file.
_PATH = re.compile(r"[\w*./-]+")
_LISTS = ("bullet_list_open", "ordered_list_open")


class Section(Struct, rename="camel"):
    """Lines of one file, and whether the suite noticed that they were gone."""

    file: str
    heading: str  # Without one, its first words.
    line: int  # From 1.
    last_line: int
    noticed: bool | None = None  # None if it was not tried, or a fall lacks its fresh runs.
    cases: list[str] = []  # Those whose fall was confirmed.
    is_read: bool = True  # False if no run read its file.

    def cut_from(self, text: str) -> str:
        lines = text.split("\n")
        return "\n".join(lines[: self.line - 1] + lines[self.last_line :])


def sections_of(file: str, text: str) -> Iterator[Section]:
    """Each heading with the text up to the next. With a title at most, each paragraph and list item instead."""
    lines, body = text.split("\n"), split_front_matter(text)[1]
    tokens = MarkdownIt().parse("\n" * text.removesuffix(body).count("\n") + body)
    blocks = [
        (token, tokens[position + 1].content if token.type == "heading_open" else None)
        for position, token in enumerate(tokens)
        if token.map
        and ((token.level == 0 and token.type not in (*_LISTS, "hr")) or (token.level, token.tag) == (1, "li"))
    ]
    has_headings = any(heading is not None for _, heading in blocks[1:])
    starts = [at for at, (_, heading) in enumerate(blocks) if not has_headings or at == 0 or heading is not None]
    for start, end in pairwise([*starts, len(blocks)]):
        (first, heading), (last, _) = blocks[start], blocks[end - 1]
        if heading is None or end - start > 1:  # A heading with no text of its own says nothing.
            assert first.map and last.map
            own = "\n".join(lines[first.map[0] : last.map[1]]).rstrip()
            yield Section(file, heading or one_line(own, 60), first.map[0] + 1, first.map[0] + 1 + own.count("\n"))


class Ablation(NamedTuple):
    """The outcome of `askgate eval --ablate`."""

    skill: str
    texts: Texts
    sections: list[Section]
    failing: list[str]  # The cases that scored 0 on the whole skill, and so could notice nothing.
    results: list[TrialResult]
    ran_short: bool  # Whether --max-runs left anything undone.
    fault: Fault | None
    unsettled: list[Section]  # A case fell without these, and got too few fresh runs to tell.


def sections_in(texts: Texts) -> list[Section]:
    return [section for file, text in texts.items() for section in sections_of(file, text)]


def ablate(versions: Versions, experiment: Experiment, runs: int = 1, tell: Callable[[str], None] = print) -> Ablation:
    """Every section is tried before any gets runs that could only name one more case."""
    sections, fault = sections_in(versions.original.texts), None
    cutter = _Cutter(versions, experiment, runs, tell)
    try:
        with suppress(OutOfRuns):
            cutter.run_whole()
            for step in (cutter.try_out, cutter.name_the_rest):
                for section in sections:
                    with suppress(OutOfRuns):  # A later one may need fewer.
                        step(section)
    except Halted as halt:
        fault = halt.fault
    fault = fault or next((result.fault for result in experiment.results if result.is_error), None)
    failing = [case.name for case in versions.cases if set(experiment.scores(versions.original, case)) == {0}]
    texts, results = versions.original.texts, experiment.results
    unsettled = [section for section in cutter.with_falls if section.noticed is None]
    return Ablation(versions.skill.name, texts, sections, failing, results, experiment.ran_short, fault, unsettled)


class _Cutter:
    """Fills in what the suite notices of each section."""

    def __init__(self, versions: Versions, experiment: Experiment, runs: int, tell: Callable[[str], None]) -> None:
        self._versions, self._whole, self._experiment = versions, versions.original, experiment
        self._runs, self._tell = runs, tell
        self._readers: dict[str, list[Case]] = {}  # By file.
        self._unconfirmed: dict[str, tuple[list[Case], int]] = {}  # By version: what fell, and among how many.
        self._noticers: set[str] = set()
        self.with_falls: list[Section] = []

    def run_whole(self) -> None:
        experiment, cases, whole = self._experiment, self._versions.cases, self._whole
        experiment.run([whole], cases, self._runs)
        failed = [
            case for case in cases if not (1 in experiment.scores(whole, case) or case.scenario.spec.model_script)
        ]
        with suppress(OutOfRuns):  # One bad run would leave a case blind.
            experiment.run([whole], failed, self._runs + 1)
        read = {
            case.name: {file for trial in experiment.trials(whole, case) for file in files_read(trial, self._versions)}
            for case in cases
        }
        self._readers = {file: [case for case in cases if file in read[case.name]] for file in whole.texts}

    def try_out(self, section: Section) -> None:
        experiment, whole, readers = self._experiment, self._whole, self._readers[section.file]
        cases = [case for case in readers if any(experiment.scores(whole, case))]
        if not cases:
            section.is_read = bool(readers)
            section.noticed = None if readers else False
            return
        cut = self._without(section)
        if experiment.left >= len(cases) * self._runs:
            self._tell(f"Without {cut.label.name.removeprefix('without ')}, {section.heading}")
        experiment.run([cut], cases, self._runs)
        scores = [Scores(experiment.scores(cut, case), experiment.scores(whole, case)) for case in cases]
        fallen = [case for case, own in zip(cases, scores, strict=True) if all(own) and fell_far(own)]
        fallen.sort(key=lambda case: case.name not in self._noticers)  # Those have their fresh runs on one side.
        self._unconfirmed[cut.label.name] = fallen, len(fallen)
        self.with_falls += [section] if fallen else []
        is_sure = all(map(all, scores))
        while fallen and not section.noticed:
            is_sure &= self._confirm_next(section)
        section.noticed = section.noticed or (False if is_sure else None)

    def name_the_rest(self, section: Section) -> None:
        while section.noticed and self._unconfirmed[self._without(section).label.name][0]:
            self._confirm_next(section)

    def _confirm_next(self, section: Section) -> bool:
        """Whether the next case that fell got enough fresh runs to tell."""
        cut = self._without(section)
        fallen, among = self._unconfirmed[cut.label.name]
        fall = self._experiment.confirm_fall(cut, self._whole, fallen.pop(0), among)
        if fall.outcome == "confirmed":
            section.noticed, section.cases = True, [*section.cases, fall.case]
            self._noticers.add(fall.case)
        return fall.outcome != "too few runs"

    def _without(self, section: Section) -> SkillVersion:
        text = section.cut_from(self._whole.texts[section.file])
        return self._whole.changed(f"without {section.file}:{section.line}", {section.file: text})


def files_read(result: TrialResult, versions: Versions) -> Sequence[str]:
    """The instructions that a run read. In doubt, a file counts as read."""
    texts = versions.original.texts
    try:
        log = list(RunFolder(Path(result.out_dir)).events()) if result.out_dir and not result.is_error else None
    except UsageError:
        log = None
    if log is None or any(isinstance(event, events.SubagentStarted) and event.opaque for event in log):
        return list(texts)
    named = [str(event.input) for event in log if isinstance(event, events.ToolCalled)]
    shown = "\n".join(event.text for event in log if isinstance(event, events.ToolReturned))
    if result.skill_loaded is not False:
        named += [SKILL_FILE, *INCLUDED.findall(texts[SKILL_FILE]), _scripts_of(versions)]
    return files_reached(texts, "\n".join(named), shown)


def files_reached(texts: Texts, named: str, shown: str) -> list[str]:
    """The files of which a line is in `shown`, or that `named` has by name, by a glob or by a folder."""
    ends = {path.rstrip("./*").rpartition("/")[2] for path in _PATH.findall(named)}  # Of `a/b/*`, that is `b`.

    def is_named(file: PurePosixPath) -> bool:
        return file.name in named or any(fnmatchcase(part, end) for part in file.parts for end in ends)

    def is_shown(text: str) -> bool:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        telling = [line for line in lines if len(line) >= _TELLING_LINE] or sorted(lines, key=len)[-1:]
        return any(line in shown for line in telling)

    return [file for file, text in texts.items() if is_shown(text) or is_named(PurePosixPath(file))]


@cache
def _scripts_of(versions: Versions) -> str:
    """The text of the skill's other files, which may read an instruction without the agent's help."""
    files = versions.files
    return "\n".join(files.text(name) for name in files.names if name not in versions.original.texts)
