"""The commands, flags, JSON fields and API of a release stay in every later one."""

import inspect

import click
import pytest
import yaml

import askgate
from askgate.cli.app import askgate as group
from askgate.harness import events
from askgate.harness.cases import lint, probe
from askgate.harness.checks import KINDS
from askgate.harness.runs import result, status, verdict
from tests.kit import ROOT

RELEASED = yaml.safe_load((ROOT / "tests/fixtures/interface-1.yaml").read_text())


@pytest.mark.parametrize(("words", "flags"), RELEASED["flags"].items())
def test_a_command_keeps_its_flags(words, flags):
    command = group
    for word in words.split()[1:]:
        command = command.get_command(click.Context(command), word)
    assert set(flags) <= {flag for parameter in command.params for flag in parameter.opts}


@pytest.mark.parametrize(("name", "arguments"), RELEASED["api"].items())
def test_a_public_name_keeps_its_arguments(name, arguments):
    assert name in askgate.__all__
    if arguments:
        now = list(inspect.signature(getattr(askgate, name)).parameters)
        assert (now[0], set(arguments) - set(now)) == (arguments[0], set())


@pytest.mark.parametrize(("name", "fields"), RELEASED["fields"].items())
def test_a_json_object_keeps_its_fields(name, fields):
    modules = (result, verdict, status, events, probe, lint)
    struct = next(getattr(module, name) for module in modules if hasattr(module, name))
    assert set(fields) <= set(struct.__struct_encode_fields__)


def test_a_result_keeps_its_attributes_and_scenarios_their_assertions():
    assert set(RELEASED["result_attributes"]) <= set(dir(askgate.RunResult))
    assert set(RELEASED["assertions"]) <= KINDS.keys()
