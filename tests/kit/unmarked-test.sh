#!/bin/sh
echo "A test that starts Claude Code needs @pytest.mark.agent." >&2
exit 1
