import click
import pytest

from askgate.cli import app
from askgate.errors import UsageError


def test_no_command_drops_one_of_two_values(monkeypatch):
    monkeypatch.setattr(app, "catch_signals", lambda: None)
    context, refused = click.Context(app.askgate), 0
    commands = [([], app.askgate)]
    for words, command in commands:
        if isinstance(command, click.Group):
            commands += [
                ([*words, name], command.get_command(context, name)) for name in command.list_commands(context)
            ]
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                more = ["3"] * (option.nargs - 1)
                with pytest.raises(UsageError, match=f"{option.opts[0]} takes one value"):
                    app.run([*words, option.opts[-1], "1", *more, f"{option.opts[0]}=2", *more])
                refused += 1
    assert refused > 100


def test_two_agents_are_refused_and_the_same_value_twice_is_not(askgate):
    assert "`askgate eval` compares" in askgate("run", "x", "--agent", "claude", "--agent", "codex", code=2).stderr
    askgate("prune", "--keep", 1, "--keep", 1, "--dry-run")
