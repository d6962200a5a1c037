#!/bin/sh
# Installs askgate from a built wheel and from a git URL, each into a fresh environment outside the checkout,
# and uses what a user would. The git URL gives what is committed.
set -eu
ROOT="$(cd "$(dirname "$0")/.." && pwd)"
PYTHON="${PYTHON:-python3}"
WORK="$(mktemp -d)"
trap 'rm -rf "$WORK"' EXIT
CLAUDE="$("$ROOT/${VENV:-.venv}/bin/python" -c 'from askgate.llm.claude_binary import bundled_claude; print(bundled_claude())')"

check() {
    place="$WORK/$1"
    "$PYTHON" -m venv "$place/venv"
    "$place/venv/bin/pip" install --quiet --disable-pip-version-check pytest "$2"
    mkdir "$place/home" "$place/project"
    cp -R "$ROOT/examples" "$place/project"
    cd "$place/project"
    env -i HOME="$place/home" PATH="$place/venv/bin:$PATH" LANG=C.UTF-8 ASKGATE_CLAUDE_BIN="$CLAUDE" \
        sh "$ROOT/scripts/loopback-only.sh" sh -euc '
            git init --quiet
            askgate demo
            askgate init --host claude --host opencode --commands
            askgate guide check .claude/commands
            askgate clarify-gate
            askgate replay examples --strict --html report.html
            askgate assertions
            pytest -q examples
        ' </dev/null >"$place/log" 2>&1 || { cat "$place/log"; exit 1; }
    echo "askgate works from $1."
}

"$PYTHON" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$WORK/dist" "$ROOT"
wheel="$(echo "$WORK"/dist/askgate-*.whl)"
"$PYTHON" - "$wheel" $(git -C "$ROOT/src" ls-files) <<'PYTHON'
import sys, zipfile
missing = set(sys.argv[2:]) - set(zipfile.ZipFile(sys.argv[1]).namelist())
sys.exit(f"The wheel lacks {sorted(missing)}" if missing else 0)
PYTHON
check wheel "$wheel"
# A repository of its own: pip's partial clone of a shallow one, as CI may have, fetches for ever.
git init --quiet "$WORK/repository"
git -C "$ROOT" archive HEAD | tar -x -C "$WORK/repository"
git -C "$WORK/repository" add --all
git -C "$WORK/repository" -c user.name=askgate -c user.email=askgate@example.invalid commit --quiet --message HEAD
check git "git+file://$WORK/repository"
