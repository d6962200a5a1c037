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


@pytest.fixture
def version_2(askgate, tmp_path):
    askgate.cwd = shutil.copytree(ROOT / "tests/fixtures/formats/harness-2", tmp_path / "version 2")
    return askgate.cwd


@pytest.mark.parametrize("flags", [[], pytest.param(["--rerun"], marks=pytest.mark.agent)])
def test_a_cassette_of_version_2(askgate, version_2, flags):
    with (version_2 / "total.scenario.yaml").open("a") as scenario:
        scenario.write("  - result: success\n")
    result = askgate("replay", "cassettes", "--strict", "--output-format", "json", *flags).result
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed", "passed"]
    (version_2 / "costs.csv").write_text("5\n")
    assert "(costs.csv)" in askgate("replay", "cassettes", "--strict", code=1).stderr


@pytest.mark.agent
def test_an_exploration_of_version_2(askgate, version_2):
    askgate("--run-dir", "runs", "explore", "total.scenario.yaml", "--out", "explored", "--strict")
    assert read_exploration(version_2 / "explored").coverage == (2, 2)
    assert not (version_2 / "runs").exists()
