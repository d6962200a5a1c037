import pytest

from tests.kit.ledgers import make_repository


@pytest.fixture(autouse=True)
def _git_root(tmp_path):
    """Or a repository above the temporary folder would be taken for the project, and written to."""
    make_repository(tmp_path)
