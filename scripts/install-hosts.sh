#!/bin/sh
# Installs the agents that the `hosts` tests run, at pinned versions, into .hosts/.
# Put .hosts/bin on PATH to use them. A part that is already at its pin is left alone.
set -eu

NODE_MAJOR=22
NPM_PACKAGES="opencode-ai@1.19.5 @openai/codex@0.177.3 @agentclientprotocol/codex-acp@2.13.0
@google/gemini-cli@0.72.0 @qwen-code/qwen-code@0.24.4 @moonshot-ai/kimi-code@2.1.0"
NPM_PROGRAMS="opencode codex codex-acp gemini qwen kimi"
OPENCODE_2="@opencode/cli@2.2.5"
HERMES="hermes-agent[acp,mcp]==0.19.0"

HOSTS="$(cd "$(dirname "$0")/.." && pwd)/.hosts"
mkdir -p "$HOSTS/bin"

is_recent_node() {
    [ "$("$1" -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0)" -ge "$NODE_MAJOR" ]
}

is_installed() {
    [ "$(cat "$HOSTS/$1/pinned" 2>/dev/null)" = "$2" ]
}

install_node() {
    is_recent_node "$HOSTS/bin/node" && return
    if is_recent_node node && command -v npm >/dev/null; then
        node="$(command -v node)" npm="$(command -v npm)"
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$HOSTS/node" --channel conda-forge "nodejs=$NODE_MAJOR"
        node="$HOSTS/node/bin/node" npm="$HOSTS/node/bin/npm"
    else
        echo "The hosts need Node $NODE_MAJOR or later. Install it, or micromamba, and run this again." >&2
        exit 2
    fi
    ln -sf "$npm" "$HOSTS/bin/npm"
    ln -sf "$node" "$HOSTS/bin/node"
}

install_npm_hosts() {
    is_installed npm "$NPM_PACKAGES" && return
    mkdir -p "$HOSTS/npm"
    # shellcheck disable=SC2086 # A list of words.
    PATH="$HOSTS/bin:$PATH" npm install --prefix "$HOSTS/npm" --save-exact --no-audit --no-fund $NPM_PACKAGES
    for program in $NPM_PROGRAMS; do
        ln -sf "../npm/node_modules/.bin/$program" "$HOSTS/bin/$program"
    done
    echo "$NPM_PACKAGES" >"$HOSTS/npm/pinned"
}

# Its program is also named `opencode`, so it gets a folder of its own.
install_opencode_2() {
    is_installed opencode2 "$OPENCODE_2" && return
    mkdir -p "$HOSTS/opencode2"
    PATH="$HOSTS/bin:$PATH" npm install --prefix "$HOSTS/opencode2" --save-exact --no-audit --no-fund "$OPENCODE_2"
    ln -sf ../opencode2/node_modules/.bin/opencode2 "$HOSTS/bin/opencode2"
    echo "$OPENCODE_2" >"$HOSTS/opencode2/pinned"
}

# Hermes pins an older agent-client-protocol than askgate needs, so it gets an environment of its own.
install_hermes() {
    is_installed hermes "$HERMES" && return
    "${PYTHON:-python3}" -m venv --clear "$HOSTS/hermes"
    "$HOSTS/hermes/bin/pip" install --quiet --disable-pip-version-check "$HERMES"
    ln -sf ../hermes/bin/hermes "$HOSTS/bin/hermes"
    echo "$HERMES" >"$HOSTS/hermes/pinned"
}

install_node
install_npm_hosts
install_opencode_2
install_hermes
echo "The hosts are in $HOSTS/bin."
