"""One seeded trial of each kind of fault. `make soak` runs thousands."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.faults.soak import KINDS
from tests.kit import ROOT, wait_until

pytestmark = [pytest.mark.agent, pytest.mark.slow]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_the_invariants_hold(seed, kind):
    command = [sys.executable, "-m", "tests.faults.soak", "--trials", "1", "--seed", str(seed), "--only", kind]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_interrupted_soak_prints_its_totals(tmp_path):
    command = [sys.executable, "-m", "tests.faults.soak", "--jobs", "1", "--only", "crash-ledger-writer"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    soak = subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True)
    wait_until(lambda: any(folder.name != "0" for folder in tmp_path.glob("askgate-soak-*/*")))
    os.killpg(soak.pid, signal.SIGINT)
    printed = soak.communicate(timeout=120)[0]
    assert soak.returncode == 130, printed
    assert re.search(r"\nall +([1-9]\d*) .* 0\nInterrupted after \1 of 5000 trials", printed)
