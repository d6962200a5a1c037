"""The manual's commands exist, its links lead somewhere, and the examples that can run offline do."""

import os
import re
import shlex
import shutil
import subprocess

import click
import pytest
import yaml

from askgate.cli.app import askgate as group
from askgate.harness.rules import rules_from_yaml
from askgate.support.yaml_nodes import parse_yaml
from tests.kit import ROOT
from tests.kit.suites import write_files

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
SELF_CONTAINED = re.compile(r"\bexamples\b|explore-example|askgate decide")


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def runnable(page):
    return [block for block in blocks(page, "sh") if SELF_CONTAINED.search(block) and "--askgate-live" not in block]


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: str(page.relative_to(ROOT)))
@pytest.mark.agent
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    for folder in ("examples", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    done = subprocess.run(
        ["bash", "-ec", "".join(runnable(page))], cwd=tmp_path, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr + done.stdout


@pytest.mark.agent
def test_the_tutorial_prints_what_it_shows(tmp_path):
    page = ROOT / "docs/tutorial.md"
    for key, value in {"user.name": "Test", "user.email": "test@example.invalid"}.items():
        subprocess.run(["git", "config", "--global", key, value], check=True)
    workflow = yaml.safe_load(*blocks(page, "yaml"))
    check = f"askgate replay {workflow['jobs']['skills']['steps'][-1]['with']['args']} ."
    script = "".join(["exec 2>&1\n", *blocks(page, "sh"), f"git clone -q . ../clone && cd ../clone && {check}"])
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    printed = iter(done.stdout.splitlines())
    for shown in "".join(blocks(page, "text")).splitlines():
        assert shown in printed, done.stdout  # In this order: the search goes on after the last line found.


@pytest.mark.agent
def test_the_script_on_the_model_scripts_page_runs(tmp_path):
    page = ROOT / "docs/model-scripts.md"
    shutil.copytree(ROOT / "docs/explore-example/report", tmp_path / "report")
    write_files(tmp_path, {"model.yaml": "".join(blocks(page, "yaml"))})
    done = subprocess.run(["bash", "-ec", *blocks(page, "sh")], cwd=tmp_path, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "The report is in PDF." in done.stderr


def test_the_suite_on_the_suites_page_passes_lint(tmp_path):
    page = ROOT / "docs/suites.md"
    files = {block.split()[1]: block for block in blocks(page, "yaml")}  # Each starts with its path, as a comment.
    write_files(tmp_path, files | {"order-archive/SKILL.md": "".join(blocks(page, "markdown"))})
    done = subprocess.run(
        ["askgate", "lint", "order-archive", "--strict"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "3 scenarios: 0 errors, 0 warnings" in done.stdout + done.stderr


def test_the_readme_leads_to_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_make_test_says_what_to_install(tmp_path):
    for name in ("uname", "git", "bwrap", "socat"):
        if found := shutil.which(name):
            (tmp_path / name).symlink_to(found)
    script = ["/bin/sh", ROOT / "scripts/check-tools.sh"]
    done = subprocess.run(script, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.search(r" install tmux\b", done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_and_flag_exists(page):
    text = "".join(blocks(page, "sh|console|yaml")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|\$ |run: )askgate (.*)", text, re.MULTILINE):
        command, flags = group, set()
        words = iter(shlex.split(line, comments=True))
        for word in words:
            if word == "--run-dir":
                next(words)
            elif word.startswith("--"):
                flags.add(word.partition("=")[0])
            elif isinstance(command, click.Group):
                command = command.get_command(click.Context(command), word)
        assert flags <= {flag for option in command.params for flag in option.opts} | {"--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_rules_on_the_channels_page_are_valid():
    (block,) = blocks(ROOT / "docs/channels.md", "yaml")
    assert len(rules_from_yaml(parse_yaml(block, "channels.md"))) == block.count("\n")
