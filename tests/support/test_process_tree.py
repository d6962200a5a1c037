"""What is left of a child's descendants at the moment when `stop` returns."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from askgate.support.process_tree import ProcessTree
from tests.kit import wait_until

# With this much memory to give back, the kernel takes a while to end it, as it does with an agent's Node process.
SLOW_TO_DIE = """
import os, sys, threading, time
exec(sys.argv[1])
memory = b"x" * (300 << 20)
print(os.getpid(), flush=True)
time.sleep(200)
"""
PLACES = {
    "in the group": ("", "pass"),
    "with threads": ("", "for _ in range(8): threading.Thread(target=time.sleep, args=[200]).start()"),
    "in its own session": ("", "os.setsid()"),
    "without the environment": ("env -i", "pass"),
    "in its own group, without the environment": ("env -i", "os.setpgid(0, 0)"),
}


def start(shell_line, first_step):
    tree = ProcessTree(["sh", "-c", shell_line, sys.executable, SLOW_TO_DIE, first_step], env=os.environ)
    return tree, psutil.Process(int(tree.stdout.readline()))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return (process.status(), process.num_threads()) == (psutil.STATUS_ZOMBIE, 1)
    return True


@pytest.mark.parametrize(("prefix", "first_step"), PLACES.values(), ids=PLACES)
def test_an_orphan_has_ended(prefix, first_step):
    tree, orphan = start(f'{prefix} "$0" -c "$1" "$2" &', first_step)
    assert tree.exited.wait(60)
    tree.stop()
    assert has_ended(orphan)


def test_a_child_that_only_its_parent_leads_to_has_ended():
    tree, child = start('env -i "$0" -c "$1" "$2" & wait', "os.setsid()")
    tree.stop()
    assert has_ended(child)


def test_another_tree_lives_on():
    first, second = (ProcessTree(["cat"], env=os.environ) for _ in range(2))
    first.stop()
    second.stdin.write(b"still here\n")
    assert second.stdout.readline() == b"still here\n"
    second.stop()


KILLED_WHILE_STARTING = """
import os, signal, subprocess
from askgate.support.process_tree import ProcessTree

def start_then_die(command, start=subprocess.Popen, **options):
    process = start(command, **options)
    if command[0] == "sleep":
        print(process.pid, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return process

subprocess.Popen = start_then_die
ProcessTree(["sleep", "200"], env=os.environ, stderr=subprocess.DEVNULL)
"""


def test_a_child_ends_although_askgate_is_killed_before_it_has_named_it_to_the_guard():
    owner = subprocess.run([sys.executable, "-c", KILLED_WHILE_STARTING], stdout=subprocess.PIPE)
    assert owner.returncode == -signal.SIGKILL
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(owner.stdout))
        wait_until(lambda: has_ended(child), 30)


@pytest.mark.parametrize("method", ["environ", "ppid", "status"])
def test_a_process_that_psutil_fails_on_is_passed_over(monkeypatch, method):
    def fail(process):
        raise SystemError("returned a result with an exception set")

    tree = ProcessTree(["sleep", "200"], env=os.environ)
    real = getattr(psutil.Process, method)
    monkeypatch.setattr(psutil.Process, method, lambda p: real(p) if p.pid == tree.process.pid else fail(p))
    tree.stop()
    tree.stdout.close()
    assert tree.process.returncode == -signal.SIGKILL
