"""What a release stored opens in every later one. These fixtures are never edited."""

import shutil

import pytest

from askgate.harness.explore.tree import read_exploration
from askgate.harness.rules import load_policy
from tests.kit import ROOT


@pytest.fixture(autouse=True)
def _stored(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/formats/harness-1", tmp_path, dirs_exist_ok=True)


def test_a_run_folder(askgate, tmp_path):
    assert askgate("status", "run", "--output-format", "json").result["gatesAnswered"] == 4
    askgate("scaffold", "run", "--out", "pinned.yaml")
    assert "choose: PDF" in (tmp_path / "pinned.yaml").read_text()
    askgate("report", "run", "--out", "page.html")
    assert "With charts?" in (tmp_path / "page.html").read_text()


def test_a_pinned_policy(tmp_path):
    assert [rule.choose or rule.answer for rule in load_policy(tmp_path / "run/answers.yaml")] == [
        "PDF",
        "Full",
        "None",
    ]


def test_a_gate_directory(askgate):
    assert askgate("gates", "gates").stdout == '{"done":true}\n'
    assert "already answered" in askgate("answer", "gates", "--gate", 1, "--choose", "PDF", code=2).stderr


@pytest.mark.parametrize("flags", [[], ["--rerun"]])
@pytest.mark.agent
def test_a_cassette(askgate, flags):
    result = askgate("replay", "explored", "--strict", "--output-format", "json", *flags).result
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed"]


def test_an_exploration(tmp_path):
    assert read_exploration(tmp_path / "explored").coverage == (6, 6)
