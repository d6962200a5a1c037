"""Runs seeded fault trials, and prints a table by kind of fault. See README.md beside this file."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import time
import traceback
from collections import Counter, defaultdict, deque
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import click

from tests.faults import authoring_faults, conversation_faults, decision_faults, eval_faults, file_faults, run_faults
from tests.faults.trial import Trial, Violation

_FAMILIES = (run_faults, file_faults, conversation_faults, eval_faults, decision_faults, authoring_faults)
KINDS = {kind.__name__.replace("_", "-"): kind for family in _FAMILIES for kind in family.KINDS}
_HEAVY = ("interrupt-eval", "interrupt-proofs", "interrupt-improve")  # They take a turn only in every third round.
_ROUNDS = [*KINDS, *2 * [kind for kind in KINDS if kind not in _HEAVY]]
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_COLUMNS = ("trials", "struck", "answers", "violations")


class Outcome(NamedTuple):
    kind: str
    seed: int
    struck: bool
    answers: int
    violation: str | None


def run_trial(kind, seed, folder):
    folder.mkdir()
    trial, violation = Trial(seed, folder), None
    try:
        KINDS[kind](trial)
    except Violation as error:
        violation = str(error)
    except Exception:
        violation = f"the trial itself failed: {traceback.format_exc()}"
    finally:
        trial.clean_up()
    return Outcome(kind, seed, trial.struck, trial.answers, violation)


def _prepare_worker():
    os.setsid()  # Or Ctrl-C would reach the trial, as a fault that it did not choose.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)


def _outcomes(plans, jobs):
    """As the trials end. After a signal no more start, and those in progress finish."""
    waiting, ended, running, signals = deque(plans), SimpleQueue(), 0, []
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda received, _: signals.append(received))
    with multiprocessing.get_context("fork").Pool(jobs, _prepare_worker, maxtasksperchild=1) as pool:
        while running or (waiting and not signals):
            if running < jobs and waiting and not signals:
                pool.apply_async(run_trial, waiting.popleft(), callback=ended.put)
                running += 1
            else:
                yield ended.get()
                running -= 1
        pool.close()
        pool.join()


def table(tallies):
    rows = {kind: tallies[kind] for kind in KINDS if kind in tallies} | {"all": sum(tallies.values(), Counter())}
    lines = [f"{'fault':28}" + "".join(f"{column:>12}" for column in _COLUMNS)]
    lines += [f"{kind:28}" + "".join(f"{row[column]:12}" for column in _COLUMNS) for kind, row in rows.items()]
    return "\n".join(lines)


@click.command(help=__doc__)
@click.option("--trials", type=click.IntRange(1), default=5000, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True, help="Of the first trial; the others count on from it.")
@click.option("--jobs", type=click.IntRange(1), default=os.cpu_count(), help="Trials at once. Default: one a core.")
@click.option("--only", type=click.Choice(list(KINDS)), multiple=True, help="Try this kind of fault; repeatable.")
def main(trials, seed, jobs, only):
    kinds, root = only or _ROUNDS, Path(tempfile.mkdtemp(prefix="askgate-soak-")).resolve()
    plans = [(kinds[number % len(kinds)], number, root / str(number)) for number in range(seed, seed + trials)]
    tallies, started, done = defaultdict(Counter), time.monotonic(), 0
    for done, outcome in enumerate(_outcomes(plans, min(jobs, trials)), 1):
        counts = (1, outcome.struck, outcome.answers, outcome.violation is not None)
        tallies[outcome.kind].update(dict(zip(_COLUMNS, map(int, counts), strict=True)))
        if outcome.violation:
            click.echo(f"✗ {outcome.violation}\n  files: {root / str(outcome.seed)}")
            click.echo(f"  repeat: python -m tests.faults.soak --trials 1 --seed {outcome.seed} --only {outcome.kind}")
        else:
            shutil.rmtree(root / str(outcome.seed), ignore_errors=True)
        if done % 50 == 0:
            click.echo(f"{done} of {trials} trials, {time.monotonic() - started:.0f} s", err=True)
    click.echo(table(tallies))
    if done < trials:
        click.echo(
            f"Interrupted after {done} of {trials} trials. Go on with --seed {seed + done} --trials {trials - done}"
        )
    if any(tally["violations"] for tally in tallies.values()):
        raise SystemExit(1)
    shutil.rmtree(root, ignore_errors=True)
    raise SystemExit(130 if done < trials else 0)


if __name__ == "__main__":
    main()
