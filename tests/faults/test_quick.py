"""One seeded trial of each kind of fault. `make soak` runs a thousand."""

import subprocess
import sys

import pytest

from tests.faults.soak import KINDS
from tests.kit import ROOT

pytestmark = pytest.mark.agent


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_the_invariants_hold(seed, kind):
    command = [sys.executable, "-m", "tests.faults.soak", "--trials", "1", "--seed", str(seed), "--only", kind]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
