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

if [ "$(uname)" = Linux ] && ! bwrap --ro-bind / / --unshare-net --unshare-pid --proc /proc true; then
    echo "The tests need the sandbox, and bubblewrap cannot start here. A container must allow user namespaces." >&2
    echo "On Ubuntu, run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0" >&2
    exit 1
fi
