import pytest

from tests.kit.suites import case_files, load_error, loaded, write_shop


def test_the_cases_keys_go_before_the_suites(tmp_path):
    def layer(choice, **more):
        return {"answers": [{"when_question": "format", "choose": choice}], "session": {"model": choice}, **more}

    files = {
        "evals/askgate.yaml": layer("suite", ends_on_question=False, model_script="script.yaml"),
        "evals/one/askgate.yaml": layer("file", follow_ups=["More."], ends_on_question=True),
        "evals/one/case.yaml": {
            "schema_version": "1.1",
            "name": "one",
            "askgate": layer("inline", **{"assert": [{"file_exists": "a.md"}]}),
        },
    }
    plugin = write_shop(tmp_path, case_files("one") | case_files("two") | files)
    one, two = loaded(plugin)
    spec = one.scenario.spec
    assert [rule.choose for rule in spec.rules] == ["inline", "file", "suite"]
    assert (spec.model, spec.follow_ups, spec.model_script) == ("inline", ["More."], str(plugin / "evals/script.yaml"))
    assert [check.name for check in one.checks] == ["done", "ends_on_question: true", "file_exists: a.md"]
    assert (two.scenario.spec.model, str(two.scenario.assertions[0])) == ("suite", "ends_on_question: false")
    assert [check.name for check in two.checks] == ["done"]


@pytest.mark.parametrize(
    "text",
    [
        "session: {setup: [touch x]}",
        "session: {pass_env: [TOKEN]}",
        "session: {project_settings: true}",
        "session: {mcp: {config: mcp.json}}",
        "session: {env: {BASH_ENV: x.sh}}",
        "session: {permission_mode: acceptEdits}",
        "agent_cmd: my-agent",
        "assert: [{command: {run: ls}}]",
        "answers: [{when_tool: Bash, decide: allow}]",
    ],
)
def test_what_could_start_a_program_needs_trust(tmp_path, text):
    plugin = write_shop(tmp_path, case_files("one") | {"evals/one/askgate.yaml": f"max_replies: 2\n{text}"})
    message = load_error(plugin, scaffold=True)
    assert "askgate.yaml:2: " in message
    assert "needs --trust-suite" in message
    assert len(loaded(plugin, suite=True)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "model_script: ../../../script.yaml",
        "session: /etc/hostname",
        "user: /etc/hostname",
        "session: {uploads: [~/.ssh]}",
        "session: {uploads: [../../.git/config]}",
        "session: {folders: [{from: /etc}]}",
        "session: {project: ../../..}",
        "session: {add_dirs: [/]}",
        "session: {files: [{from: /etc/passwd, to: x}]}",
        "session: {skills: {local: [/opt]}}",
    ],
)
def test_paths_stay_inside_the_repository_even_with_trust(tmp_path, text):
    plugin = write_shop(tmp_path, case_files("one") | {"evals/one/askgate.yaml": text, ".git/config": ""})
    assert "is outside the repository" in load_error(plugin, suite=True)


def test_a_broken_file_that_all_cases_share_is_named_once(tmp_path):
    plugin = write_shop(tmp_path, case_files("one") | case_files("two") | {"evals/askgate.yaml": "\nanswer: []"})
    assert "askgate.yaml:2: unknown key 'answer'" in load_error(plugin)


@pytest.mark.parametrize(
    "files",
    [
        {"evals/askgate.yaml": "session: {uploads: [one/data]}"},
        {"evals/askgate.yaml": "session: {files: [{from: one/data, to: x}]}"},
        {"evals/askgate.yaml": "session: {mcp: {mocks: [{from: one/data, server: db}]}}"},
        {"evals/one/case.yaml": {"schema_version": "1.1", "name": "one", "context": {"add_dirs": ["data"]}}},
        {"evals/evals.json": [{"prompt": "Go.", "expected_output": "x", "files": ["evals/one/data"]}]},
    ],
)
def test_a_folder_holds_no_link_out_of_the_repository(tmp_path, files):
    plugin = write_shop(tmp_path, case_files("one") | files | {"evals/one/data/deep/a.txt": ""})
    (plugin / "evals/one/data/inside").symlink_to("deep/a.txt")
    assert loaded(plugin)
    (plugin / "evals/one/data/deep/get.md").symlink_to(tmp_path / "secret")
    assert "get.md is outside the repository" in load_error(plugin)


@pytest.mark.parametrize("user", ["me.yaml", {"knows": {"format": "PDF"}}])
def test_a_simulated_user(tmp_path, user):
    files = {"evals/askgate.yaml": {"user": user}, "evals/me.yaml": {"knows": {"format": "PDF"}}}
    (case,) = loaded(write_shop(tmp_path, case_files("one") | files))
    assert case.scenario.spec.user.knows == {"format": "PDF"}
