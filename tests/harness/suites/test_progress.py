"""What long work says of itself."""

import pytest

from askgate.cli.app import askgate
from askgate.harness import events
from askgate.harness.runs.summary import LogSummary
from askgate.harness.suites import progress
from tests.kit.runs import DONE
from tests.kit.scenarios import write_scenario


def lines_of(planned, ends, usd=0.25):
    """What is said if runs end at these seconds. A negative one is only a look at the clock."""
    now, told = 0, []
    meter = progress.Meter(told.append, lambda: now)
    with meter.running(planned):
        for second in ends:
            now = abs(second)
            if second > 0:
                meter.usd += usd or 0
                meter.count(LogSummary([events.TurnEnded(True, cost_usd=usd), events.RunEnded()]).result("out"))
            meter.report_if_due()
    return told


def test_the_time_left_is_guessed_only_from_several_runs():
    assert lines_of(30, [-30, -60, 70, 71, 90, 180]) == [
        "So far: 0 runs in 60 s. 30 more planned.",
        "So far: 3 runs in 90 s, $0.75. 27 more planned, about 14 min.",
        "So far: 4 runs in 3 min, $1.00. 26 more planned, about 20 min.",
    ]
    assert lines_of(9, [20]) == ["So far: 1 run in 20 s, $0.25. 8 more planned."]


def test_no_price_is_given_where_the_agent_tells_none():
    assert lines_of(4, [5, 10, 15], usd=None) == ["So far: 3 runs in 15 s. 1 more planned, under a minute."]


@pytest.mark.agent
@pytest.mark.parametrize("command", ["eval", "run"])
def test_a_command_reports_on_stderr_and_puts_no_price_on_a_script(monkeypatch, capsys, tmp_path, command):
    monkeypatch.setattr(progress, "_EVERY_S", 0)
    monkeypatch.setattr(progress, "_LOOK_S", 0.01)
    for name in "ab":
        write_scenario(tmp_path, name, [DONE])
    assert not askgate.main([command, str(tmp_path)], standalone_mode=False)
    printed = capsys.readouterr()
    (line, *_) = (line for line in printed.err.splitlines() if line.startswith("So far: 1 run in "))
    assert line.endswith(" s. 1 more planned.") and not printed.out
