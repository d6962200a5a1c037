import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import check_writable, jobs_option
from askgate.cli.run_options import Given, fallback_options, scenario_options
from askgate.cli.writer_options import skill_option, writer_options
from askgate.errors import AskgateError, UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.llm.model import Model, model_for
from askgate.llm.spending import by_role
from askgate.support.text import count, one_line, tell

if TYPE_CHECKING:
    from askgate.harness.authoring.drafting import Drafter
    from askgate.harness.authoring.drafts import Draft, FinishedCase
    from askgate.harness.plugins import Skill
    from askgate.harness.suites.results import TrialResult
    from askgate.sensor.audit.corrections import Correction

_CASES = 8
_MARKS = {"proved": "✓", "not run": "·", "failing": "✗", "set aside": "-"}


@click.command()
@click.argument("path", metavar="[SKILL]", required=False, type=shared.ANY_PATH)
@skill_option
@click.option("--cases", type=click.IntRange(1, 50), metavar="N", help=f"How many to write. Default: {_CASES}.")
@click.option("--out", "-o", type=shared.FOLDER, metavar="DIR", help="Write them here. Default: the skill's evals/.")
@click.option("--no-check", is_flag=True, help="Write the cases without running them.")
@click.option("--from-transcript", "transcript", type=shared.FILE, help="Make one case, from a correction in it.")
@click.option("--line", type=click.IntRange(1), metavar="N", help="The line at which you corrected the agent.")
@click.option("--conversation", metavar="ID", help="Which one, if the file has several, as OpenCode's store does.")
@shared.redact_option
@writer_options
@jobs_option
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For the writer and all runs together.")
@scenario_options
@fallback_options()
@click.option("--dry-run", is_flag=True, help="Say what it would write and run, but call no model.")
@shared.output_format
def command(
    path: Path | None,
    skill_name: str | None,
    cases: int | None,
    out: Path | None,
    no_check: bool,
    transcript: Path | None,
    line: int | None,
    conversation: str | None,
    redact: tuple[str, ...],
    writer: Model,
    jobs: int | None,
    max_budget_usd: float | None,
    given: Given,
    fallback: FallbackChoice,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Write a suite for a skill, and prove its cases by running them.

    SKILL is a skill or a plugin; by default, this folder. No file is replaced. The options of a run are for the
    proving runs, and go into no file. If it is stopped, the same command goes on.

    \b
    askgate draft my-skill
    askgate draft my-plugin --skill report --cases 4 --no-check
    askgate draft --from-transcript session.jsonl --line 42
    """
    from askgate.harness.authoring.drafting import Drafter, kinds_for
    from askgate.harness.authoring.subject import choose_skill
    from askgate.harness.suites.planning import EvalOptions
    from askgate.harness.suites.progress import Meter
    from askgate.harness.suites.trials import Execution

    if transcript and (cases or no_check):
        raise UsageError("--cases and --no-check do not go with --from-transcript", "It makes one case, and checks it.")
    if not transcript and (line or conversation or redact):
        raise UsageError("--line, --conversation and --redact need --from-transcript", "Add it, or leave them out.")
    root, meter = shared.runs_root(), Meter(tell)

    def drafter_for(skill: "Skill | None") -> Drafter:
        folder = (out or (skill.folder if skill else Path()) / "evals").resolve()
        check_writable(folder / "case.scenario.yaml", "--out")
        execution = Execution(root, fallback, None, jobs, max_budget_usd, on_result=_tell_trial, meter=meter)
        return Drafter(writer, folder, EvalOptions(paths=[], runs_root=root, given=given), execution)

    def begin(drafter: Drafter, plan: str) -> None:
        limit = f"It stops at ${max_budget_usd:g}." if max_budget_usd else "--max-budget-usd sets a limit."
        tell(f"The writer ({writer.name or writer.url}) {plan} {limit}")
        if dry_run:
            tell("Dry run: nothing was started.")
            shared.finish([], as_json, summary={"cases": [], "spent": []})
        if drafter.was_writing:
            tell("The last draft was stopped as it wrote its files, so this call only writes the rest.")
            _finish([], drafter, as_json)

    if transcript:
        from askgate.harness.authoring.from_mistake import Mistake, draft_from, skill_used_in
        from askgate.harness.cases.from_transcript import cleaner
        from askgate.sensor.audit.conversations import Dialogue
        from askgate.support.redaction import Redactor, user_patterns
        from askgate.transcripts.files import read_conversation

        whole = read_conversation(transcript, conversation)
        clean = cleaner(Dialogue(whole), Redactor(user_patterns(redact, Path.cwd())))
        mistake = Mistake.at(whole, line or _only_line(Dialogue(whole).corrections, clean))
        dialogue = Dialogue(mistake.before)
        used = choose_skill(path or Path(), skill_name) if path or skill_name else skill_used_in(dialogue)
        subject = (path.resolve() if path else used.folder, used) if used else None
        drafter = drafter_for(used)
        quote = one_line(clean(mistake.correction), 60)
        begin(drafter, f'makes a case of "{quote}", and a judge tries it on the conversation.')
        with _keeping_paid_work(drafter):
            judge = model_for("judge", given.get("judge_model"), given.get("judge_url"))
            drafts = [draft_from(mistake, dialogue, clean, subject, drafter, judge)]
        if drafts[0].status != "proved":
            drafter.forget()
            tell(f"✗ No case is kept. {drafts[0].notes[0]}\n  Try again, or name another message with --line.")
            shared.finish([], as_json, ok=False, summary={"cases": [], "spent": by_role(drafter.account.spent)})
    else:
        skill = choose_skill(path := path or Path(), skill_name)
        kinds, drafter = kinds_for(skill, cases or _CASES), drafter_for(skill)
        most_runs = 0 if no_check else 3 * kinds.count("facts")
        proof = f" Proving them takes at most {count(most_runs, 'run')} of the agent's model." * bool(most_runs)
        begin(drafter, f"drafts {count(len(kinds), 'case')} for {one_line(skill.name)}.{proof}")
        with _keeping_paid_work(drafter):
            drafts = drafter.sketch(path.resolve(), skill, kinds, tell)
            meter.usd += sum(call.usd or 0 for call in drafter.account.spent)
            unproved = [draft.found("not run", "Not proved: it was drafted with --no-check.") for draft in drafts]
            drafts = unproved if no_check else drafter.prove(drafts)
    _finish(drafts, drafter, as_json)


def _only_line(corrections: "Sequence[Correction]", clean: Callable[[str], str]) -> int:
    if len(corrections) == 1:
        return corrections[0].line
    listed = "".join(f"\n  --line {found.line}: {one_line(clean(found.said), 80)}" for found in corrections[:20])
    problem = f"the conversation has {len(corrections)} corrections" if corrections else "no correction was found"
    raise UsageError(problem, f"Name the line of your message with --line N.{listed}")


@contextmanager
def _keeping_paid_work(drafter: "Drafter") -> Iterator[None]:
    try:
        yield
    except (AskgateError, KeyboardInterrupt):
        kept = " What is paid for is kept: the same command goes on from there." * drafter.has_paid_work
        tell(f"No file was written.{kept}")
        raise


def _tell_trial(result: "TrialResult", number: int, total: int) -> None:
    tell(f"[{number}/{total}] {'error in' if result.is_error else 'ran'} {result.case} ({result.variant})")


def _finish(drafts: "Sequence[Draft]", drafter: "Drafter", as_json: bool) -> None:
    with drafter.finishing(drafts) as cases:
        is_usable = any(case.status != "set aside" for case in cases)
        _tell_outcome(cases, drafter, is_usable=is_usable)
    listed = [
        {"name": case.name, "file": str(drafter.out / case.file_name), "status": case.status, "notes": case.notes}
        for case in cases
    ]
    summary = {"cases": listed, "spent": by_role(drafter.account.spent)}
    shared.finish([], as_json, ok=is_usable, summary=summary, runs=drafter.results)


def _tell_outcome(drafts: "Sequence[FinishedCase]", drafter: "Drafter", *, is_usable: bool) -> None:
    folder = min(os.path.relpath(drafter.out), str(drafter.out), key=len)
    tell("")
    for draft in drafts:
        tell(f"{_MARKS[draft.status]} {os.path.join(folder, draft.file_name)}\n  {one_line(draft.purpose, 200)}")
        for note in draft.notes if draft.status != "not run" else ():
            tell(f"  {one_line(note, 300)}")
    counts = Counter(draft.status.replace("not run", "not run on a real model") for draft in drafts)
    statuses = ", ".join(f"{number} {status}" for status, number in counts.items())
    tell(f"\nWrote {count(len(drafts), 'case')}: {statuses}.")
    for spending in by_role(drafter.account.spent):
        price = "" if spending.usd is None else f", ${spending.usd:.2f}"
        tell(f"The {spending.role}: {count(spending.calls, 'call')}, {spending.usage.total:,} tokens{price}.")
    if runs_usd := sum(result.paid_usd + result.lost_usd for result in drafter.results):
        tell(f"The runs: ${runs_usd:.2f}.")
    if is_usable:
        tell(f"Read them, then: askgate eval {shlex.quote(folder)}")
