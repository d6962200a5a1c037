name: askgate
description: Replay a skill's cassettes or run its evals, and write the job's summary.
branding: {icon: help-circle, color: purple}

inputs:
  command:
    description: replay or eval.
    default: replay
  paths:
    description: Files or folders, one on each line.
    default: .
  against:
    description: For eval, the baseline, such as without or git:origin/main.
    default: ""
  args:
    description: More flags. Quotes group words as in a shell, and nothing is expanded.
    default: ""

outputs:
  reports:
    description: The folder with result.json, junit.xml, report.html and summary.md.
    value: ${{ steps.run.outputs.reports }}
  verdict:
    description: better, worse or unclear. Empty if nothing was compared.
    value: ${{ steps.run.outputs.verdict }}

# No script holds an expression: GitHub would paste its value in as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install askgate and Claude Code
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/askgate-venv"
        "$RUNNER_TEMP/askgate-venv/bin/pip" install --quiet --disable-pip-version-check "${GITHUB_ACTION_PATH}[claude]"

    - id: sandbox
      name: Install the sandbox
      shell: bash
      run: |
        [ "$RUNNER_OS" = Linux ] || exit 0
        if ! command -v bwrap >/dev/null || ! command -v socat >/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap socat
        fi
        # Ubuntu forbids the namespaces that bubblewrap needs. Only a throw-away machine has that changed.
        setting=kernel.apparmor_restrict_unprivileged_userns
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ]; then
          sudo sysctl "$setting=0"
        fi

    - id: run
      name: Run askgate
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        exec "$RUNNER_TEMP/askgate-venv/bin/python" -I "$GITHUB_ACTION_PATH/scripts/run_action.py"
