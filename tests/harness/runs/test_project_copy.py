"""What a workspace holds before the agent starts."""

import hashlib
import json
import os
import socket

import pytest

from askgate.errors import UsageError
from askgate.harness.inputs import Folder, PlacedFile, Project
from askgate.harness.runs.fingerprints import files_left, fingerprint_files
from askgate.harness.runs.preflight import check_spec
from askgate.harness.spec import RunSpec
from tests.kit.repositories import commit, contents, git, prepared, write_files
from tests.kit.runs import processes_in, write_skill


@pytest.fixture
def shop(tmp_path):
    return commit(tmp_path / "shop", {"cart.py": "first"})


def workspace_of(source, ref=None, **options):
    return prepared(source.parent / "runs", project=Project(str(source), ref), **options)[0].workspace


def test_a_folder_is_copied_as_it_is(shop, tmp_path, monkeypatch):
    write_files(shop, {"cart.py": "uncommitted", "bin/run": "#!/bin/sh", "empty": "", "large": "é" * 2_000_000})
    (shop / "bin/run").chmod(0o755)
    os.utime(shop / "cart.py", (1, 1))
    monkeypatch.chdir(shop)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("server.sock")
    folder, _ = prepared(shop / "runs", project=Project(str(shop)))
    work = folder.workspace
    assert sorted(os.listdir(work)) == [".git", "bin", "cart.py", "empty", "large", "outputs"]
    assert ((work / "cart.py").stat().st_mtime, (work / "bin/run").stat().st_mode & 0o777) == (1, 0o755)
    inputs = json.loads(folder.inputs.read_text())
    assert inputs == fingerprint_files(work)
    assert inputs["large"] == hashlib.sha256((shop / "large").read_bytes()).hexdigest()


def test_a_change_is_seen_although_size_and_time_are_as_before(tmp_path):
    source = write_files(tmp_path / "shop", {"a/x": "1", "b/x": "2", "c": "3", "d": "4"})
    folder, _ = prepared(tmp_path / "runs", project=Project(str(source)), setup=["echo made > d"])
    work, before = folder.workspace, json.loads(folder.inputs.read_text())
    for old, new in ("at", "ba", "tb"):
        (work / old).rename(work / new)
    times = (work / "c").stat()
    (work / "c").write_text("5")
    os.utime(work / "c", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert [path for path, digest in files_left(folder).items() if digest != before[path]] == ["a/x", "b/x", "c"]


@pytest.mark.parametrize(("ref", "branch"), [("v1", "main"), ("HEAD~1", "main"), ("old", "old")])
def test_a_ref_gives_that_commit_with_its_history_and_nothing_later(shop, ref, branch):
    commit(shop, {"cart.py": "second"}, "second")
    git(shop, "tag", "-am", "One", "v1")
    git(shop, "branch", "old")
    later = git(commit(shop, {"cart.py": "third"}, "third"), "rev-parse", "HEAD")
    write_files(shop, {"untracked": ""})
    before, work = contents(shop), workspace_of(shop, ref)
    assert sorted(os.listdir(work)) == [".git", "cart.py", "outputs"]
    assert git(work, "log", "--all", "--format=%s") == "second\nstart"
    assert (git(work, "status", "-sb"), git(work, "describe"), git(work, "remote")) == (f"## {branch}", "v1", "")
    assert "could not get" in git(work, "cat-file", "-t", later, check=False)
    assert contents(shop) == before


@pytest.mark.parametrize("ref", [None, "HEAD"])
@pytest.mark.parametrize("home", [".claude/skills", "skills"])
def test_a_project_has_the_skill_under_test_as_it_is_now(shop, home, ref):
    skill, link = shop / home / "report", shop / ".agents/skills/report"
    write_files(skill, {"SKILL.md": "old", "gone.md": "", "case.yaml": "key"})
    link.parent.mkdir(parents=True)
    link.symlink_to(f"../../{home}/report")
    commit(shop, {})
    (skill / "gone.md").unlink()
    write_files(skill, {"SKILL.md": "new", "added.md": ""})
    before, work = contents(shop), workspace_of(shop, ref, plugins=[str(skill)], hidden=[str(skill / "case.yaml")])
    assert sorted(os.listdir(work / home / "report")) == ["SKILL.md", "added.md"]
    assert (work / ".agents/skills/report/SKILL.md").read_text() == "new"
    assert bool(git(work, "status", "--short")) == (ref is None)
    assert contents(shop) == before


@pytest.mark.parametrize("ref", [None, "HEAD"])
def test_an_installed_copy_does_not_stand_in_for_the_skill_under_test(shop, tmp_path, ref):
    commit(shop, {".claude/skills/report/SKILL.md": "installed", ".claude/skills/other/SKILL.md": "other"})
    skill = write_files(tmp_path / "report", {"SKILL.md": "new"})
    before, work = contents(shop), workspace_of(shop, ref, plugins=[str(skill)])
    assert os.listdir(work / ".claude/skills") == ["other"]
    assert git(work, "status", "--short") == ""
    assert contents(shop) == before


@pytest.mark.slow
@pytest.mark.parametrize("ref", [None, "HEAD"])
@pytest.mark.parametrize("kind", ["repository", "worktree", "submodule"])
def test_git_in_the_copy_never_reaches_the_original(shop, tmp_path, kind, ref):
    library = commit(tmp_path / "library", {"lib.py": "library"})
    git(shop, "submodule", "-q", "add", library, "lib")
    git(shop, "commit", "-qm", "library")
    git(shop, "worktree", "add", "-q", tmp_path / "side")
    git(tmp_path / "side", "submodule", "-q", "update", "--init")
    git(shop, "remote", "add", "origin", shop)
    source = {"repository": shop, "worktree": tmp_path / "side", "submodule": shop / "lib"}[kind]
    before = contents(shop, library, tmp_path / "side")
    work = prepared(tmp_path / "runs", project=Project(str(source), ref))[0].workspace
    assert git(work, "status", "--short") == ""
    for repository in [work] if kind == "submodule" else [work / "lib", work]:
        commit(repository, {"new.py": "new"}, "changed")
        assert git(repository, "rev-parse", "--show-toplevel") == str(repository)
        assert git(repository, "rev-list", "--count", "HEAD") != "1"
        assert "fatal" in git(repository, "push", "origin", "HEAD:refs/heads/pushed", check=False)
        git(repository, "worktree", "repair")
    assert contents(shop, library, tmp_path / "side") == before


def test_a_repository_that_signs_its_commits_can_commit_without_a_key(shop):
    git(shop, "config", "commit.gpgSign", "true")
    work = workspace_of(shop, setup=["git commit -q --allow-empty -m more"])
    assert git(work, "log", "-1", "--format=%s by %an") == "more by askgate"


def test_a_run_that_a_git_hook_starts_leaves_that_repository_alone(shop, monkeypatch):
    before = contents(shop)
    monkeypatch.setenv("GIT_DIR", str(shop / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(shop / ".git/index"))
    assert (workspace_of(shop, "HEAD", setup=["git commit -q --allow-empty -m more"]) / "cart.py").exists()
    assert contents(shop) == before


@pytest.mark.parametrize("ref", [None, "HEAD"])
def test_links_lead_to_the_copy_or_become_copies(shop, tmp_path, ref):
    outside = write_files(tmp_path / "outside", {"notes": "notes", "claude/settings.json": '{"env": {"A": "b"}}'})
    links = {"near": "cart.py", "absolute": shop / "cart.py", "around": "../shop/cart.py", "out": "../outside/notes"}
    for name, target in (links | {".claude": outside / "claude", "outputs": outside}).items():
        (shop / name).symlink_to(target)
    commit(shop, {})
    before, work = contents(outside), workspace_of(shop, ref, clarify=True, setup=["touch outputs/made"])
    assert {(work / name).resolve() for name in ("near", "absolute", "around")} == {work / "cart.py"}
    assert (work / "out").read_text() == "notes"
    assert git(work, "status", "--short") == ""
    assert contents(outside) == before


@pytest.mark.parametrize("ref", [None, "HEAD"])
def test_hidden_files_are_left_out_of_every_copy(shop, tmp_path, ref):
    commit(shop, {"evals/a.yaml": "key", "docs/answers": "key", "docs/guide": "open"})
    data = write_files(tmp_path / "data", {"expected": "key", "given": "open", "case/fixture": "open"})
    hidden = [shop / "evals", shop / "docs/answers", data / "expected", data / "case"]
    folder, workspace = prepared(
        tmp_path / "runs",
        project=Project(str(shop), ref),
        folders=[Folder(str(data))],
        uploads=[str(data / "expected"), str(data / "case/fixture")],
        hidden=list(map(str, hidden)),
    )
    files = [path for path in fingerprint_files(folder.workspace) if not path.startswith(".git/")]
    assert files == ["cart.py", "data/given", "docs/guide", "uploads/fixture"]
    assert git(folder.workspace, "status", "--short") == "?? data/"
    assert workspace.warnings == []
    stored = git(folder.workspace, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert git(shop, "rev-parse", "HEAD:docs/answers") not in stored
    assert git(shop, "rev-parse", "HEAD:docs/guide") in stored


@pytest.mark.parametrize("ref", [None, "HEAD"])
def test_a_hidden_file_is_cleared_from_a_submodules_history_too(shop, tmp_path, ref):
    library = commit(tmp_path / "library", {"evals/a.yaml": "key", "guide": "open"})
    git(shop, "submodule", "-q", "add", library, "lib")
    git(shop / "lib", "checkout", "-q", "--detach")
    commit(shop, {"answers": "other key"})
    before = contents(shop)
    work = workspace_of(shop, ref, hidden=[str(shop / "lib/evals"), str(shop / "answers")])
    stored = git(work / "lib", "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert git(library, "rev-parse", "HEAD:evals/a.yaml") not in stored
    assert git(library, "rev-parse", "HEAD:guide") in stored
    assert git(work, "status", "--short") == git(work / "lib", "status", "--short") == ""
    assert contents(shop) == before


def test_a_placed_file_replaces_the_projects_but_follows_no_link_out(shop, tmp_path):
    (tmp_path / "new.py").write_text("placed")
    (shop / "out").symlink_to(write_files(tmp_path / "outside", {"a": ""}))
    work = workspace_of(shop, files=[PlacedFile(str(tmp_path / "new.py"), "cart.py")])
    assert (work / "cart.py").read_text() == "placed"
    with pytest.raises(UsageError, match="leads out of the workspace"):
        workspace_of(shop, files=[PlacedFile(str(tmp_path / "new.py"), "out/a")], add_dirs=[str(tmp_path / "outside")])
    with pytest.raises(UsageError, match="the project already has out"):
        workspace_of(shop, folders=[Folder(str(write_files(tmp_path / "out", {"a": ""})))])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_git_does_not_meet_askgates_own_files(shop, tmp_path, agent):
    settings = '{"hooks": {}, "env": {"A": "b"}}'
    commit(shop, {"AGENTS.md": "Ours.", ".claude/settings.json": settings, ".gemini/settings.json": settings})
    work = workspace_of(shop, clarify=True, agent=agent, uploads=[str(write_skill(tmp_path) / "SKILL.md")])
    write_files(work, {"outputs/report.md": "", "docs/outputs/new.md": ""})
    assert git(work, "status", "--short", "-uall") == "?? docs/outputs/new.md"


def test_only_path_is_filled_in(tmp_path):
    env = {"PATH": "bin:$PATH:${PATH}:$PATHS", "OTHER": "$PATH"}
    folder, _ = prepared(tmp_path / "runs", setup=['echo "$PATH $OTHER" > made'], env=env)
    assert (folder.workspace / "made").read_text() == "bin:{0}:{0}:$PATHS $PATH\n".format(os.environ["PATH"])


def test_the_set_up_runs_in_order_with_only_the_runs_variables(tmp_path, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "PASSED"):
        monkeypatch.setenv(name, "yours")
    setup = ["echo $REGION $PASSED $ANTHROPIC_API_KEY $OPENAI_API_KEY > made; sleep 600 &", "touch outputs/a"]
    setup += ["git init -q", "git add -A", "git commit -qm start"]
    folder, _ = prepared(tmp_path / "runs", setup=setup, env={"REGION": "eu"}, pass_env=["PASSED"])
    assert git(folder.workspace, "show", "HEAD:made") == "eu yours"
    assert git(folder.workspace, "ls-files") == "made"
    assert "made" in json.loads(folder.inputs.read_text())
    assert processes_in(folder.workspace) == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo out; echo $PASSED >&2; exit 3", r"exited with code 3:\nout\n\$PASSED$"),
        ("read answer", "exited with code 1$"),
        ("sleep 600", "had not ended after 1000 ms"),
        ("yes", "had not ended after 1000 ms:\n"),
    ],
)
@pytest.mark.slow
def test_a_set_up_that_fails_or_hangs_is_an_error(tmp_path, monkeypatch, command, message):
    monkeypatch.setenv("PASSED", "made-up-value")
    limit = 1000 if "not ended" in message else None
    with pytest.raises(UsageError, match=message):
        prepared(tmp_path / "runs", setup=[command, "touch ../../later"], pass_env=["PASSED"], timeout_ms=limit)
    assert not (tmp_path / "runs/later").exists()
    assert processes_in(tmp_path / "runs") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"project": Project("nowhere")}, "the project nowhere does not exist"),
        ({"project": Project("shop/cart.py")}, "is a file"),
        ({"project": Project("shop", "v9")}, "has no commit 'v9'"),
        ({"project": Project("shop", "--all")}, "has no commit '--all'"),
        ({"project": Project("shop/.git/hooks", "HEAD")}, "not a git repository"),
        ({"pass_env": ["NOT_SET"]}, "not set: NOT_SET"),
        ({"pass_env": ["TOKEN=made-up"]}, "'TOKEN=…' is not the name"),
        ({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}, "cannot set or pass on ANTHROPIC_BASE_URL"),
        ({"env": {"PATH": "."}, "pass_env": ["PATH"]}, "in both"),
        ({"follow_ups": [" "]}, "a follow-up is empty"),
    ],
)
def test_bad_input_is_refused_before_the_run(shop, monkeypatch, options, message):
    monkeypatch.chdir(shop.parent)
    with pytest.raises(UsageError, match=message):
        check_spec(RunSpec(name="one", prompt="Go.", **options))
