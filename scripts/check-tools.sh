#!/bin/sh
# Says what to install if the tests lack a program, before they take minutes to fail.
set -eu
needed="git:git tmux:tmux"
install="brew install"
if [ "$(uname)" = Linux ]; then
    needed="$needed bwrap:bubblewrap socat:socat"
    install="sudo apt-get install"
fi

missing=""
for pair in $needed; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
if [ -n "$missing" ]; then
    echo "The tests need programs that are not installed. Run: $install$missing" >&2
    exit 1
fi

"${VENV:-.venv}/bin/python" -m askgate.harness.sandbox.confinement
