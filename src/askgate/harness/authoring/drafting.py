"""Drafting cases for a skill. The work is done in the folder of runs, and the author's files come last."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from itertools import cycle, islice, permutations
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from askgate.errors import ModelError, RunError, UsageError
from askgate.gates.labels import InvalidReply
from askgate.harness.authoring.drafts import Draft, FinishedCase, draft_of, free_name, write_cases
from askgate.harness.authoring.memory import read_draft_memory, write_memory
from askgate.harness.authoring.proofs import IDLE_SCRIPT, proved
from askgate.harness.authoring.sketches import (
    Kind,
    Sketch,
    Sketches,
    check_sketches,
    read_reply,
    second_reading,
    skill_prompt,
    words_of,
)
from askgate.harness.authoring.subject import without_private_files
from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.cases.lint import lint
from askgate.harness.plugins import Skill, declared
from askgate.harness.runs.interrupts import deferred, pause
from askgate.harness.runs.pruning import remove_folder
from askgate.harness.snapshots import walk
from askgate.harness.suites.digests import json_digest
from askgate.harness.suites.evaluation import evaluate
from askgate.harness.suites.planning import EvalOptions, Plan, check_eval, plan_eval
from askgate.harness.suites.results import EvalOutcome, TrialResult
from askgate.harness.suites.trial_log import TrialLog
from askgate.harness.suites.trials import Execution
from askgate.llm.messages import Prompt
from askgate.llm.model import TRIES, Model, NoUsableReply
from askgate.llm.spending import Account
from askgate.support.files import read_text, write_atomic
from askgate.support.front_matter import SKILL_FILE
from askgate.support.text import count, one_line

T = TypeVar("T")

_TASKS: tuple[Kind, ...] = ("facts", "complete", "facts")
_MIX: tuple[Kind, ...] = ("facts", "complete", "facts", "near_miss", "facts", "trigger", "facts", "complete")
_CASES_A_CALL = 4  # More would take the writer longer than a call may last.
_SKILL_CHARS = 100_000
_MOST_EXISTING = 100
_MEMORY = "draft.json"


class Drafter:
    """One draft into the folder `out`. What it has paid for is kept until it finishes, so the same command goes on."""

    def __init__(self, writer: Model, out: Path, options: EvalOptions, execution: Execution) -> None:
        self.out, self.account, self.results = out, Account(), list[TrialResult]()
        self._writer, self._options, self._execution = writer, options, execution
        self._work = options.store / sha256(bytes(out)).hexdigest()  # `askgate prune` knows such names.
        self._memory = read_draft_memory(self._work / _MEMORY)

    @property
    def has_paid_work(self) -> bool:
        return bool(self._memory.replies)

    @property
    def was_writing(self) -> bool:
        """Whether the last call was killed amid the author's files, so that only `finishing` is left to do."""
        return bool(self._memory.writing)

    def sketch(self, plugin: Path, skill: Skill, kinds: Sequence[Kind], on_call: Callable[[str], None]) -> list[Draft]:
        """A case of each kind."""
        texts, existing, drafts = texts_of(skill), _existing_cases(skill.folder, self.out), list[Draft]()

        def read(wanted: Sequence[Kind], others: Mapping[str, str], reply: str) -> tuple[list[Sketch], list[Draft]]:
            check_sketches(sketches := read_reply(reply, Sketches).cases, wanted)
            new = [draft_of(sketch, plugin, skill.name, texts, is_typed=_is_typed(skill)) for sketch in sketches]
            _check_prompts_differ(new, others)
            return sketches, self.accepted(new, list(others))

        while wanted := kinds[len(drafts) :][:_CASES_A_CALL]:
            on_call(f"Writing {count(len(wanted), 'more case' if drafts else 'case')}…")
            so_far = existing | {draft.name: draft.scenario.spec.prompt for draft in drafts}
            shown = {name: one_line(text, 300) for name, text in list(so_far.items())[-_MOST_EXISTING:]}
            prompt, read_these = skill_prompt(texts, shown, wanted), partial(read, wanted, so_far)
            sketches, _ = self.ask(prompt, read_these)
            on_call("Reading them over…")
            drafts += self.ask(second_reading(prompt, sketches), read_these)[1]
        return drafts

    def ask(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        """What `read` makes of the writer's reply, or of the one that it gave to this prompt before."""
        key = json_digest([self._writer.name, prompt.system, prompt.text, prompt.schema])
        with suppress(KeyError, InvalidReply):
            return read(self._memory.replies[key])

        def read_and_keep(reply: str) -> T:
            try:
                value = read(reply)
            except InvalidReply:
                self.budget_left()  # Before the writer is asked again.
                raise
            self._memory.replies[key] = reply
            self._save()
            return value

        self.budget_left()
        self._work.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            return self._writer.ask(prompt, read_and_keep, self.account, pause)
        except NoUsableReply as error:
            message = f"the writer gave no valid reply in {TRIES} tries: {error.message}"
            raise ModelError(message, "Try again, or choose another with --writer-model.") from None

    def accepted(self, drafts: Sequence[Draft], taken: Sequence[str] = ()) -> list[Draft]:
        """The drafts under names that are free. Raises `InvalidReply` unless their files pass `lint --strict`."""
        named: list[Draft] = []
        for draft in drafts:
            named.append(draft.named(free_name(draft.name, self.out, [*taken, *(other.name for other in named)])))
            places = [{Path(file.path.lower()), Path(file.stored_as.lower())} for file in draft.inputs]
            if any(path.is_relative_to(up) for own, other in permutations(places, 2) for path in own for up in other):
                raise InvalidReply(f"the case {draft.name} has two files at one path")
        folder = self._staged(named)
        for problem in (problem for draft in named for problem in lint(folder / draft.file_name)):
            raise InvalidReply(problem.message.replace(f"{folder}/", ""), problem.hint)
        return named

    def prove(self, drafts: Sequence[Draft]) -> list[Draft]:
        folder = self._staged(drafts)
        options = replace(self._options, paths=[folder / draft.file_name for draft in drafts], against="without")
        plan = plan_eval(options)
        for error in plan.load_errors:
            raise error
        check_eval(plan, options, self._execution.fallback, jobs=self._execution.jobs)
        write_atomic(idle_script := self._work / "idle.yaml", IDLE_SCRIPT)
        log = TrialLog.of(options.store, [self._work.name], resume=True)

        def on_result(result: TrialResult, number: int, total: int) -> None:
            self.results.append(result)
            self._execution.on_result(result, number, total)

        def run(plan: Plan) -> EvalOutcome:
            outcome = evaluate(plan, self._execution._replace(budget_usd=self.budget_left(), on_result=on_result), log)
            if any(result.is_error for result in outcome.results):
                self.budget_left()  # If that is the cause, it says so best.
            return outcome

        return proved(drafts, plan, str(idle_script), run)

    @contextmanager
    def finishing(self, drafts: Sequence[Draft]) -> Iterator[list[FinishedCase]]:
        """Writes the author's files. The draft is forgotten only after the block, which reports them."""
        was_begun = self.was_writing
        with deferred(lambda: None):  # It is too late to stop.
            cases = self._memory.writing = self._memory.writing or [draft.finished(self.out) for draft in drafts]
            self._save()
            try:
                write_cases(cases, self.out, was_begun=was_begun)
            except OSError as error:
                self._memory.writing = cases if was_begun else []
                self._save()
                message = f"cannot write in {self.out}: {error.strerror}"
                raise RunError(message, "Check the folder. The same command then goes on from here.") from None
            yield cases
            self.forget()

    def forget(self) -> None:
        remove_folder(self._work)

    def budget_left(self) -> float | None:
        """The dollars that may still be spent, if there is a limit. Raises `RunError` if there are none."""
        spent = sum(call.usd or 0 for call in self.account.spent) + sum(result.spent_usd for result in self.results)
        if (budget := self._execution.budget_usd) is not None and spent >= budget:
            raise RunError(f"the budget of ${budget:g} is used up (${spent:.4f} spent)", "Raise --max-budget-usd.")
        return None if budget is None else budget - spent

    def _staged(self, drafts: Sequence[Draft]) -> Path:
        remove_folder(folder := self._work / "cases")
        write_cases((draft.finished(folder) for draft in drafts), folder)
        return folder

    def _save(self) -> None:
        write_memory(self._work / _MEMORY, self._memory)


def kinds_for(skill: Skill, cases: int) -> list[Kind]:
    """The kind of each case to draft. A skill that only its `/name` loads has no triggers."""
    return list(islice(cycle(_TASKS if _is_typed(skill) else _MIX), cases))


def texts_of(skill: Skill) -> dict[str, str]:
    """The skill's Markdown by file, as far as it fits. Any other file is only named."""
    texts = {SKILL_FILE: read_text(skill.file)}
    if (room := _SKILL_CHARS - len(texts[SKILL_FILE])) < 0:
        raise UsageError(f"{skill.file} has more than {_SKILL_CHARS:,} characters", "Move parts to other files.")
    names = walk(skill.folder, lambda name: name in ("evals/", "node_modules/") or Path(name).name.startswith("."))
    files = sorted((name for name in names if name != SKILL_FILE and not name.endswith("/")), key=_shallow_first)
    for name in without_private_files(skill, files)[:200]:
        file, texts[name] = skill.folder / name, "[not shown]"
        with suppress(UsageError):
            if file.suffix == ".md" and not file.is_symlink() and len(text := read_text(file)) <= room:
                texts[name], room = text, room - len(text)
    return texts


def _check_prompts_differ(drafts: Sequence[Draft], others: Mapping[str, str]) -> None:
    """Raises `InvalidReply` if a draft has the prompt of another, or of one of the cases in `others`."""
    names = {words_of(prompt): name for name, prompt in others.items()}
    for draft in drafts:
        if (words := words_of(draft.scenario.spec.prompt)) in names:
            raise InvalidReply(f"the case {draft.name} has the same request as {names[words]}", "Write another.")
        names[words] = draft.name


def _shallow_first(name: str) -> tuple[int, str]:
    return name.count("/"), name


def _is_typed(skill: Skill) -> bool:
    return str(declared(skill.file, "disable-model-invocation")).lower() == "true"


def _existing_cases(*folders: Path) -> dict[str, str]:
    """The prompt of each case that the skill has, by name."""
    cases = load_suites([folder for folder in folders if folder.is_dir()], Trust()).cases
    return {case.name: case.scenario.spec.prompt for case in cases}
