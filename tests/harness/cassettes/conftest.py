import pytest

from tests.kit.projects import write_project


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def record(askgate, project):
    """Writes a project, records it on the real agent, and returns the cassette's path."""

    def run(turns, *flags, env=None, code=0, **keys):
        askgate("record", write_project(project, turns, **keys), *flags, env=env, code=code)
        return project / "cassettes/report.cassette.json"

    return run


@pytest.fixture
def replay(askgate):
    return lambda *arguments, **options: askgate("replay", *arguments, "--output-format", "json", **options)
