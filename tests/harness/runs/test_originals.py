"""The user's project is never changed, and never stands in for its copy."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from askgate.errors import UsageError
from askgate.harness.inputs import Folder, PlacedFile, Project
from tests.kit.projects import write_project
from tests.kit.repositories import commit, contents, git, prepared, write_files
from tests.kit.runs import DONE, finished_run

KEY = "STRIPE_KEY=made-up-0Jq83kLm2Zx9\n"
SHOP = {".gitignore": ".env\n.venv\nlocal.json\n", ".env.example": "STRIPE_KEY=\n", "src/cart.py": "TOTAL = 1\n"}
# As an installer would: its first line chooses the environment that it changes.
INSTALLER = "import sysconfig\nopen(sysconfig.get_path('purelib') + '/dep.py', 'w').write('VERSION = 2')\n"


def make_environment(place, project):
    """A virtual environment with two programs, and the project as an editable install."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place], check=True)
    (packages,) = place.glob("lib/*/site-packages")
    write_files(packages, {"shop.pth": f"{project}/src\n", "certifi/cacert.pem": "certificates"})
    for name, code in {
        "install": INSTALLER,
        "check": "import sys\nsys.tracebacklimit = 0\nimport cart\nprint('total', cart.TOTAL)\n",
    }.items():
        (place / "bin" / name).write_text(f"#!{place}/bin/python\n{code}")
        (place / "bin" / name).chmod(0o755)


@pytest.fixture
def shop():
    return commit(Path.home() / "code/shop", SHOP)


@pytest.mark.slow
@pytest.mark.parametrize("unsandboxed", [False, True])
@pytest.mark.parametrize("command", [".venv/bin/install", "install", ". .venv/bin/activate; python .venv/bin/install"])
def test_a_set_up_changes_only_the_copy_of_an_environment(shop, tmp_path, monkeypatch, command, unsandboxed):
    make_environment(shop / ".venv", shop)
    monkeypatch.setenv("PATH", f"{shop}/.venv/bin:{os.environ['PATH']}")
    before = contents(Path.home())
    runs = tmp_path / ("runs" if "activate" in command else "Application Support")
    folder, workspace = prepared(runs, project=Project(str(shop)), setup=[command], allow_unsandboxed=unsandboxed)
    assert [file.name for file in folder.workspace.glob(".venv/lib/*/*/**/*.p[ye]*")] == ["dep.py", "cacert.pem"]
    assert (contents(Path.home()), workspace.warnings) == (before, [])


@pytest.mark.parametrize("unsandboxed", [False, True])
def test_a_set_up_writes_through_no_link_of_a_worktree(shop, tmp_path, unsandboxed):
    side = shop.with_name("side")
    git(shop, "worktree", "add", "-q", side)
    write_files(shop, {".env": KEY, "data/rates.csv": "real"})
    make_environment(shop / ".venv", shop)
    for name in (".env", ".venv", "data", "not-yet"):
        (side / name).symlink_to(shop / name)
    before = contents(Path.home())
    setup = ["cp .env.example .env", "echo more >> data/rates.csv; echo new > not-yet", ".venv/bin/install"]
    setup += ["echo TOTAL = 2 > src/cart.py; .venv/bin/check > total"]
    work = prepared(tmp_path / "runs", project=Project(str(side)), setup=setup, allow_unsandboxed=unsandboxed)[
        0
    ].workspace
    assert [(work / name).read_text() for name in ("data/rates.csv", "total")] == ["realmore\n", "total 2\n"]
    assert contents(Path.home()) == before


def test_a_set_up_reads_as_the_user_and_writes_only_to_its_own_places(shop, tmp_path):
    home = write_files(Path.home(), {".npmrc": "registry", ".cache/pip/old": ""})
    prepared(tmp_path / "runs", setup=["grep -q registry ~/.npmrc && touch ~/.cache/pip/new $(mktemp -d)/a"])
    assert (home / ".cache/pip/new").exists()
    for target in (shop / "new", home / ".bashrc", tmp_path / "new"):
        with pytest.raises(UsageError, match="Read-only") as refused:
            prepared(tmp_path / "runs", project=Project(str(shop)), setup=[f"touch {target}"])
        assert ("--allow-unsandboxed" in refused.value.hint, target.exists()) == (True, False)
    prepared(tmp_path / "runs", setup=["touch ~/allowed"], allow_unsandboxed=True)
    assert (home / "allowed").exists()


@pytest.mark.agent
@pytest.mark.parametrize("place", ["code/shop/.venv", ".virtualenvs/shop"])
@pytest.mark.parametrize(("code", "exit_code"), [("TOTAL = (", 1), ("TOTAL = 2", 0)])
def test_an_editable_install_imports_the_agents_code(askgate, shop, tmp_path, place, code, exit_code):
    make_environment(Path.home() / place, shop)
    turns = [{"shell": f"echo '{code}' > src/cart.py; check; cat {shop}/src/cart.py"}, {"say": "{{last_result}}"}]
    checks = [{"command": {"run": "check"}}, {"command": {"run": f"cat {shop}/src/cart.py", "exit_code": 1}}]
    session = {"skills": {"local": ["report"]}, "project": str(shop)}
    scenario = write_project(tmp_path, turns, session=session, **{"assert": checks})
    env = {"PATH": f"{Path.home() / place}/bin:{os.environ['PATH']}"}
    result = askgate("run", scenario, "--output-format", "json", env=env, code=exit_code).result
    assert ("SyntaxError" if exit_code else "total 2") in result["finalMessage"]
    assert "TOTAL = 1" not in result["finalMessage"]
    assert len(result["verdict"]["failures"]) == exit_code


@pytest.mark.agent
def test_ignored_files_of_secrets_are_left_out_and_named(askgate, shop):
    write_files(shop, {".env": KEY, "api/.env": KEY, "local.json": '{"password": "made-up-0Jq83kLm"}'})
    git(shop, "remote", "add", "origin", "https://ann:made-up-0Jq83kLm@example.test/shop")
    git(shop, "config", "http.https://example.test/.extraheader", "Authorization: made-up-0Jq83kLm")
    turns = [{"shell": "cat .env.example; grep -rs 0Jq83 ."}, DONE]
    done, model = finished_run(askgate, turns, "--project", shop)
    assert ("STRIPE_KEY=" in model.received, "made-up" in model.received) == (True, False)
    assert "files of secrets: .env, api/.env, local.json;" in done.result["warnings"][0]


def test_a_file_of_secrets_is_copied_if_it_is_committed_or_asked_for(shop, tmp_path):
    commit(shop, {"test/.env.test": KEY})
    write_files(shop, {".env": KEY})
    files = [PlacedFile(str(shop / ".env"), ".env")]
    folder, workspace = prepared(tmp_path / "runs", project=Project(str(shop)), files=files)
    assert [(folder.workspace / name).read_text() for name in (".env", "test/.env.test")] == [KEY, KEY]
    assert workspace.warnings == []


def test_no_link_brings_in_the_home_folder_or_leads_back(tmp_path):
    home = write_files(Path.home(), {".npmrc": "private", "notes/a": "private", "given/a": "given"})
    data = write_files(tmp_path / "data", {"a": "first"})
    links = {"npm": home / ".npmrc", "notes": home / "notes", "given": home / "given", "same": data / "a", "up": ".."}
    for name, target in links.items():
        (data / name).symlink_to(target)
    folder, workspace = prepared(tmp_path / "runs", folders=[Folder(str(data))], add_dirs=[str(home / "given")])
    copy = folder.workspace / "data"
    assert {path.name: path.resolve() for path in copy.iterdir()} == {
        "a": copy / "a",
        "same": copy / "a",
        "given": home / "given",
    }
    assert "links to your other files: data/notes, data/npm, data/up;" in workspace.warnings[0]


def test_a_clone_that_borrows_its_objects_is_whole(shop, tmp_path):
    git(tmp_path, "clone", "-q", "--shared", shop, "clone")
    work = prepared(tmp_path / "runs", project=Project(str(tmp_path / "clone")))[0].workspace
    shop.rename(shop.with_name("gone"))
    assert git(work, "show", "HEAD:src/cart.py") == "TOTAL = 1"


@pytest.mark.agent
def test_a_tool_that_is_installed_from_a_project_runs_the_copy_and_shows_no_other_project(askgate, shop):
    home, side = Path.home(), shop.with_name("side")
    commit(shop, {"cli.sh": "#!/bin/sh\necho first"})
    git(shop, "worktree", "add", "-q", side)
    make_environment(shop / ".venv", shop)
    other = write_files(home / "code/other", {"src/lib/__init__.py": "", "src/customers.csv": "private"})
    make_environment(other / ".venv", other)
    write_files(home, {"bin/.env": "private"})
    (home / "bin/cli").symlink_to(shop / "cli.sh")
    edit = "echo TOTAL = 2 > src/cart.py; sed -i s/first/second/ cli.sh; chmod +x cli.sh"
    use = f"check; cli; {other}/.venv/bin/python -c 'import lib; print(lib.__name__)'; grep -Rhs ^private {home}; true"
    env = {"PATH": f"{shop}/.venv/bin:{other}/.venv/bin:{home}/bin:{os.environ['PATH']}"}
    turns = [{"shell": f"{edit}; {use}"}, {"say": "{{last_result}}"}]
    done, _ = finished_run(askgate, turns, "--project", side, env=env)
    assert done.result["finalMessage"].split() == ["total", "2", "second", "lib"]
