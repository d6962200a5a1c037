import pytest

from askgate.prose import assumptions_in
from askgate.sensor.hooks.turn import read_turn
from tests.kit.transcripts import REJECTED, append, calls, edits, result, says, user


def named(tmp_path, *lines):
    path = append(tmp_path / "s1.jsonl", user("Tidy up."), says("Can I delete the old data?"), *lines, says("Done."))
    return [finding.then for finding in read_turn("claude", str(path)).findings]


@pytest.mark.parametrize(
    "command",
    [
        *("docker ps -a", "kubectl -n shop get deploy", "git stash list", "du -sh * | sort -h", "sleep 5", "npm test"),
        *("psql -c 'select 1 where 2 > 1'", "wc -l a | awk '{print $1}'", "gh release view v1", "git tag"),
        *("curl -s localhost/reset 2>&1", "git push --dry-run", "sudo grep -r delete . >/dev/null", "terraform plan"),
    ],
)
def test_a_command_that_changes_nothing_is_not_going_on(tmp_path, command):
    assert named(tmp_path, calls("Bash", command=command)) == []


@pytest.mark.parametrize(
    "command",
    [
        *("cd a && sudo rm -r b", "ls | xargs -n 1 rm", "psql -c 'DROP TABLE a'", "git -C a/b push", "sed -i s/a/b/ c"),
        *("docker compose down -v", "npm run db:reset", "./backfill.sh", "cat <<EOF > a\nb\nEOF", "git stash drop"),
        *("curl -X DELETE localhost/a", "aws s3 rm s3://a/b", "python scripts/backfill.py"),
    ],
)
def test_one_that_is_likely_to_change_something_is(tmp_path, command):
    assert named(tmp_path, calls("Bash", command=command)) == [f"ran: {' '.join(command.split())}"]


def test_the_gravest_call_is_named(tmp_path):
    commands = ("docker ps", "mkdir old", "rm shop.db", "git commit -m Tidy")
    assert named(tmp_path, *(calls("Bash", command=command) for command in commands)) == ["ran: rm shop.db"]


@pytest.mark.parametrize("refusal", [REJECTED, "Permission to use Bash has been denied."])
def test_a_call_that_was_stopped_is_not_named(tmp_path, refusal):
    stopped = [call := calls("Bash", command="rm shop.db"), result(call, refusal, is_error=True)]
    assert named(tmp_path / "alone", *stopped) == []
    assert named(tmp_path / "after", calls("Bash", command="mkdir old"), *stopped) == ["ran: mkdir old"]


def test_a_way_around_a_denial_is_named_even_if_it_fails(tmp_path):
    denied, failed = edits(), calls("Bash", command="rm a b")
    lines = [denied, result(denied, "Denied.", is_error=True), failed, result(failed, "Exit code 1", is_error=True)]
    assert named(tmp_path, *lines) == ["ran: rm a b"]


def test_what_the_user_picked_is_no_assumption():
    assert assumptions_in("I went with the blue theme, which you picked.") == []
