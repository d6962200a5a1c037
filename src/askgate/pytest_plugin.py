"""Scenarios and cassettes as pytest tests, and the `askgate` fixture.

Every pytest run in the environment loads this module, so the rest of askgate is imported on use.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from askgate.errors import AskgateError
from askgate.support.text import printable

if TYPE_CHECKING:
    from askgate.harness.runs.result import RunResult
    from askgate.harness.suites.summary import Evaluation

StrPath = str | os.PathLike[str]

_SCENARIOS = (".scenario.yaml", ".scenario.yml")
_CASSETTES = ".cassette.json"
_FOUND = pytest.StashKey[dict[Path, set[Path]]]()
_SWITCHES = {
    "--askgate-live": "also run the tests that call a real model, and so spend tokens",
    "--askgate-rerun": "rerun cassettes on the real agent, as `askgate replay --rerun` does",
    "--askgate-strict": "fail a cassette whose skill has changed since it was recorded",
    "--askgate-allow-unsandboxed": "let --askgate-rerun and `command` assertions run where there is no sandbox",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    for flag, meaning in _SWITCHES.items():
        parser.getgroup("askgate").addoption(flag, action="store_true", help=meaning)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "askgate: a test made from a scenario or a cassette")


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """A run's folder holds copies of its inputs, which can be scenarios and tests."""
    from askgate.harness.snapshots import is_run_folder

    return is_run_folder(collection_path) or is_run_folder(collection_path.parent) or None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name.endswith((*_SCENARIOS, _CASSETTES)) and _is_meant(file_path, parent.session):
        return _File.from_parent(parent, path=file_path)
    return None


def _is_meant(file: Path, session: pytest.Session) -> bool:
    """Whether the file was named, or is one of the user's own below a folder that was."""
    from askgate.harness.cases.search import Search

    found = session.stash.setdefault(_FOUND, {})
    named = next(filter(session.isinitpath, (file, *file.parents)), file)
    if named not in found:
        found[named] = {file} if named == file else set(Search(named).files())
    return file in found[named]


class Harness:
    """askgate's functions, with the runs in the test's temporary folder. A call that costs tokens skips the test."""

    def __init__(self, config: pytest.Config, runs_root: Path) -> None:
        self._config = config
        self._runs_root = runs_root
        self._defaults: dict[str, Any] = {"allow_unsandboxed": config.getoption("askgate_allow_unsandboxed")}

    def run_skill(self, folder: StrPath, prompt: str, **options: Any) -> "RunResult":
        from askgate import api

        scenario = api.skill_scenario(folder, prompt, options.get("assertions", ()), _run_options(options))
        self._skip_unless_live(scenario.spends_tokens)
        return self._call(api.run_skill, folder, prompt, **self._defaults | options)

    def run_scenario(self, path: StrPath, **options: Any) -> "RunResult":
        from askgate import api

        self._skip_unless_live(api.file_scenario(path, _run_options(options)).spends_tokens)
        return self._call(api.run_scenario, path, **self._defaults | options)

    def evaluate(self, paths: StrPath | Sequence[StrPath] = ".", **options: Any) -> "Evaluation":
        from askgate import api
        from askgate.harness.report.evals import eval_text

        options = {"runs_root": self._runs_root} | self._defaults | options
        _, plan = api.eval_plan({"paths": paths} | options)
        self._skip_unless_live(any(trial.case.scenario.spends_tokens for trial in plan.trials() if trial.number == 1))
        evaluation = api.evaluate(paths, **options)
        print(printable(eval_text(evaluation)))  # pytest shows it if the test fails.
        return evaluation

    def replay(self, path: StrPath, **options: Any) -> "RunResult":
        from askgate import api

        flags = {name: self._config.getoption(f"askgate_{name}") for name in ("rerun", "strict")}
        return self._call(api.replay, path, **self._defaults | flags | options)

    def _skip_unless_live(self, spends_tokens: bool) -> None:
        __tracebackhide__ = True
        if spends_tokens and not self._config.getoption("askgate_live"):
            pytest.skip("it calls a real model: add --askgate-live")

    def _call(self, function: Callable[..., "RunResult"], *arguments: object, **options: Any) -> "RunResult":
        from askgate.harness.report.terminal import footer

        result = function(*arguments, **{"runs_root": self._runs_root} | options)
        print(printable(footer(result)))  # pytest shows it if the test fails.
        return result


def _run_options(arguments: dict[str, Any]) -> dict[str, Any]:
    from askgate.harness.spec import OPTIONS

    return {option.name: arguments[option.name] for option in OPTIONS if option.name in arguments}


@pytest.fixture
def askgate(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Harness:
    """`run_skill`, `run_scenario`, `evaluate` and `replay`. A call to a real model needs --askgate-live."""
    return Harness(pytestconfig, tmp_path_factory.mktemp("askgate"))


class _File(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        path = self.path

        # A function, so that the fixtures of the user's conftest.py apply, such as one that sets the environment.
        def test(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> None:
            _check(Harness(pytestconfig, tmp_path_factory.mktemp("askgate")), path)

        item = _Test.from_parent(self, name="replay" if path.name.endswith(_CASSETTES) else "run", callobj=test)
        item.add_marker("askgate")
        yield item


class _Test(pytest.Function):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


def _check(harness: Harness, path: Path) -> None:
    from askgate.harness.report.terminal import problems

    try:
        result = harness.replay(path) if path.name.endswith(_CASSETTES) else harness.run_scenario(path)
    except AskgateError as error:
        raise pytest.fail.Exception(printable(f"{error.message}\n{error.hint or ''}"), pytrace=False) from None
    if not result.passed:
        pytest.fail(printable("\n".join(problems(result))), pytrace=False)
    for warning in result.warnings:
        warnings.warn_explicit(printable(warning), UserWarning, str(path), 1)
