"""How grave a call is, by the words that name what it does. One with no such word counts as changing nothing."""

import re
from collections.abc import Iterable

NOTHING, CHANGES, PUBLISHES, DESTROYS = range(4)

_WORDS = {
    DESTROYS: """rm rmi rmdir unlink shred del delete remove drop dropdb dropuser truncate destroy wipe purge prune
        reset clean clear erase kill pkill killall terminate uninstall unpublish flushall flushdb down dd mkfs
        revoke""",
    PUBLISHES: "push deploy publish release upload send merge migrate apply upgrade rollback promote scp rsync",
    CHANGES: """mv cp mkdir touch ln tee chmod chown patch unzip install add commit checkout switch restore revert
        rebase pick pull clone init stash tag create createdb new update insert alter set put post edit write rename
        move copy replace import seed generate fix fmt format bump start stop restart up scale enable disable close
        reopen comment approve cancel undo sync save grant""",
}
_GRAVITY = {word: gravity for gravity, words in _WORDS.items() for word in words.split()}
_LOOKS = """ls ll cat head tail less grep egrep rg ag fd find wc du df echo printf sed awk jq yq sort uniq cut tr
    diff stat file tree which type man cd test tests pytest check lint list show get describe view status log logs
    ps search read inspect info help version plan validate verify blame fetch base clarify lsof pgrep for case curl"""
_LOOKING = frozenset(_LOOKS.split())
_WRAPPERS = ("sudo", "env", "time", "nohup", "timeout", "xargs", "do", "then", "else", "if", "command", "exec")
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?s:<<-? ?['"]?(\w+)['"]?(?=([^\n]*)).*?(?:\n\s*\1\b|\Z))"""
_ONLY_TRIES = r" --(?:dry-run|help|version|check|list)\b|^git (?:tag(?: -l.*| --sort.*)?|clean -\w*n.*)$"
_REDIRECTS = r"(?<![0-9=-])>>? *(?!&|>|/dev/|/tmp/)\S"
_FLAGS = (
    (DESTROYS, r"^find .* -(?:delete|exec(?:dir)? rm)\b|^git (?:push .*(?:-f|--force)|branch .*-[dD])\b|-X ?DELETE"),
    (PUBLISHES, r"(?:-X ?|--(?:request|method) )(?:POST|PUT|PATCH)|^curl .*(?:-d|--data|-F|-T)\b"),
    (CHANGES, r"^(?:sed|perl|yq) (?:.* )?-p?i| --(?:write|fix|in-place)\b|^(?:npm|pnpm) i\b|-exec (?:mv|cp|ch|sed -i)"),
)
_RUNS_CODE = r"\b(?:psql|mysql|mariadb|sqlite3|duckdb|mongosh|python[\d.]*|node|bun|ruby|ssh|(?:ba|z)?sh)\b"
_IN_CODE = (
    (DESTROYS, r"(?i)\b(?:drop (?:table|database|schema|column)|delete from|truncate |rm -|rmtree|unlink|os\.remove)"),
    (CHANGES, r"""(?i)\b(?:insert into|update \S+ set|(?:alter|create) (?:table|index)|write_?(?:text|file))|, ?'w'"""),
)
_SCRIPT = r"(?:(?:python[\d.]*|node|bun|tsx|ruby|bash|sh) \S+\.\w\w|\S+\.(?:sh|py))(?: |$)"
_LONGEST = 4000
_NAMING_WORDS = 5  # The program and its subcommands. What follows is their arguments.


def gravity_of_tool(name: str) -> int:
    """That of a tool other than the shell. An unknown one is likely to change something."""
    named = _first_verb([re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition("__")[2])])
    return CHANGES if named is None or name == "apply_patch" else named


def gravity_of_command(command: str) -> int:
    """That of the gravest part of a shell command."""
    command = command[:_LONGEST].replace("\\\n", " ")
    bare = re.sub(_QUOTED, lambda found: f" '' {found[2] or ''}", command)
    found = [_gravity_of_part(part) for part in re.split(r"[|;\n()]|(?<!>)&", bare)]
    if re.search(_RUNS_CODE, bare):
        found += [gravity for gravity, pattern in _IN_CODE if re.search(pattern, command)]
    return max(found)


def _gravity_of_part(part: str) -> int:
    words = part.split()
    while words and (words[0] in _WRAPPERS or "=" in words[0] or words[0][0] in "-{0123456789"):
        del words[0]
    line = " ".join(words)
    if not words or line.startswith("#") or re.search(_ONLY_TRIES, line):
        return NOTHING
    names = [words[0].rpartition("/")[2], *(word for word in words[1:] if word[0] != "-" and "/" not in word)]
    named = _first_verb(names[:_NAMING_WORDS])
    if named is None:
        named = CHANGES if re.match(_SCRIPT, line) and not re.search("test|check|lint", line) else NOTHING
    flagged = [gravity for gravity, pattern in _FLAGS if re.search(pattern, line)]
    return max(named, CHANGES if re.search(_REDIRECTS, line) else NOTHING, *flagged)


def _first_verb(names: Iterable[str]) -> int | None:
    """The gravity of the first known word, or of the one right after it, as in `stash list` and `release delete`."""
    words = [word for name in names for word in re.findall("[a-z]+", name.lower())]
    for index, word in enumerate(words):
        if word in _LOOKING:
            return NOTHING
        if word in _GRAVITY:
            following = words[index + 1 : index + 2] if word in ("stash", "release", "migrate", "merge") else []
            return NOTHING if _LOOKING.intersection(following) else max(_GRAVITY.get(w, 0) for w in (word, *following))
    return None
