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
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install askgate and Claude Code
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # Some runners' Python finds its own library only so. The job's other steps keep their environment.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/askgate-venv"
        "$RUNNER_TEMP/askgate-venv/bin/pip" install --quiet --disable-pip-version-check "${GITHUB_ACTION_PATH}[claude]"

    - id: sandbox
      name: Install the sandbox
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        [ "$RUNNER_OS" = Linux ] || exit 0
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        if ! command -v bwrap >/dev/null || ! command -v socat >/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap socat
        fi
        # Ubuntu forbids the namespaces that bubblewrap needs. Only a throw-away machine has that changed.
        [ "$RUNNER_ENVIRONMENT" = github-hosted ] || exit 0
        setting=kernel.apparmor_restrict_unprivileged_userns
        if [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ]; then
          sudo sysctl "$setting=0"
        fi
        # From 25.04, a profile also forbids the namespace that each command makes inside bubblewrap's.
        if ! "$RUNNER_TEMP/askgate-venv/bin/python" -I -m askgate.harness.sandbox.confinement 2>/dev/null; then
          sudo apparmor_parser -R /etc/apparmor.d/bwrap-userns-restrict || true
          "$RUNNER_TEMP/askgate-venv/bin/python" -I -m askgate.harness.sandbox.confinement
        fi

    - id: run
      name: Run askgate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        exec "$RUNNER_TEMP/askgate-venv/bin/python" -I "$GITHUB_ACTION_PATH/scripts/run_action.py"
