import json
import os
import shutil
import subprocess
import time

import pytest

from askgate.prose import is_consent, is_lasting
from askgate.sensor.hooks.recall import for_the_agent, for_the_user
from askgate.sensor.install.installer import choose_decisions
from askgate.sensor.ledger.decisions import DecisionLog
from askgate.sensor.ledger.entry import now
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.witness import digest
from tests.kit import ROOT
from tests.kit.hooks import Chat
from tests.kit.ledgers import change_path, files_in, make_project, write_ledger
from tests.kit.repositories import git
from tests.kit.transcripts import append

INIT = ("init", "--minimal", "--host", "claude")


@pytest.fixture
def chat(tmp_path):
    return Chat(make_project(tmp_path))


@pytest.fixture
def log(chat):
    choose_decisions(chat.root, None, None, dry_run=False)
    return DecisionLog(Project(chat.root))


def is_stored(root, text):
    return text.encode() in b"".join(filter(None, files_in(root).values()))


def git_would_take(root, text):
    git(root, "add", "--all")
    return text in git(root, "diff", "--cached")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("commands", "kept"),
    [
        ([], False),
        ([(*INIT, "--dry-run")], False),
        ([INIT], True),
        ([("install", "--host", "claude")], True),
        ([("install", "--host", "claude"), ("uninstall",)], False),
        ([(*INIT, "--no-decisions"), INIT], False),
        ([(*INIT, "--no-decisions"), (*INIT, "--decisions")], True),
        ([("install", "--host", "claude"), (*INIT, "--no-decisions")], False),
        ([("install", "--host", "claude", "--no-decisions"), (*INIT, "--share-decisions")], False),
    ],
)
def test_answers_are_kept_only_after_an_install_that_said_so_and_never_for_git(askgate, chat, commands, kept):
    printed = [askgate(*command).stdout for command in commands]
    chat.asks("Which database?", "Duckling")
    write_ledger(change_path(chat.root), "Which region should I use?")
    chat.ends("Which region should I use?")
    chat.prompt("Lapland")
    assert is_stored(chat.root, "Duckling") == is_stored(chat.root, "Lapland") == kept
    assert not kept or "your answers are kept in .forge/decisions/" in printed[-1]
    assert not git_would_take(chat.root, "Duckling")


def test_a_project_can_share_them_and_two_branches_keep_both(askgate, chat):
    askgate(*INIT, "--share-decisions")
    askgate(*INIT)
    git(chat.root, "add", "--all")
    git(chat.root, "commit", "-m", "Start")
    for branch, answer in (("one", "Duckling"), ("two", "Gosling")):
        git(chat.root, "switch", "--create", branch, "one~" if branch == "two" else "HEAD")
        chat.asks(f"Which name for {branch}?", answer)
        assert git_would_take(chat.root, answer)
        git(chat.root, "commit", "-m", "Decide")
    git(chat.root, "merge", "one")
    listed = askgate("decisions", "--format", "json").json["decisions"]
    assert [(d["answer"], d["branch"], d["host"]) for d in listed] == [
        ("Gosling", "two", "claude"),
        ("Duckling", "one", "claude"),
    ]


def test_a_worktrees_decisions_outlive_it(chat, log):
    git(chat.root, "add", "--all")
    git(chat.root, "commit", "-m", "Start")
    git(chat.root, "worktree", "add", "tree")
    Chat(chat.root / "tree").asks("Which database?", "Duckling")
    git(chat.root / "tree", "commit", "--allow-empty", "-m", "Work")
    git(chat.root, "merge", "tree")
    git(chat.root, "worktree", "remove", "--force", "tree")
    assert "Duckling" in Chat(chat.root, "s2").starts()


def test_secrets_in_a_question_or_an_offered_option_are_redacted(chat, log, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "swordfish-1234")
    (chat.root / ".askgate-redact").write_text("acme-\\d+\n")
    log.add("Which login for acme-77?", f"swordfish-1234 or ghp_{'a1' * 18}", "claude", "ask", "option")
    assert not any(secret in log.data() for secret in (b"acme-77", b"swordfish", b"ghp_"))
    assert log.data().count(b"redacted-") == 3


def test_nothing_is_written_through_a_link(askgate, chat, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (chat.root / ".forge/decisions").symlink_to(elsewhere)
    assert "link" in askgate(*INIT, code=2).stderr
    assert files_in(elsewhere) == {}


def test_search_forget_and_a_line_that_was_cut_short(askgate, chat, log):
    chat.asks("Which database?", "Duckling")
    with open(log.path, "a") as file:
        file.write('{"version": 1, "id": "cut')
    chat.asks("Which <b>region</b>?", "\x1b[2J @all | [x](y)")
    found = askgate("decisions", "DUCK", "database", "--format", "json")
    assert "Skipped 1 line" in found.stderr
    (decision,) = found.json["decisions"]
    askgate("decisions", "--forget", decision["id"])
    assert not is_stored(chat.root, "Duckling")
    assert "no decision" in askgate("decisions", "--forget", decision["id"], code=2).stderr
    assert "\x1b" not in askgate("decisions").stdout
    assert r"Which \<b\>region\</b\>?" in askgate("decisions", "--format", "markdown").stdout


def test_forgetting_one_decision_keeps_every_other_line(log):
    log.add("Which database?", "Duckling", "claude", "ask")
    others = b"damaged\n\ndamaged\n\n"
    with open(log.path, "ab") as file:
        file.write(others)
    log.forget(log.search()[0].id)
    assert log.data() == others


def test_a_forgotten_decision_stays_forgotten_when_a_merge_brings_its_line_back(askgate, chat, log):
    askgate(*INIT, "--share-decisions")
    log.add("Which database?", "Duckling", "claude", "ask")
    git(chat.root, "add", "--all")
    git(chat.root, "commit", "-m", "Decide")
    git(chat.root, "switch", "-c", "other")
    log.add("Which region?", "Lapland", "claude", "ask")
    git(chat.root, "commit", "-am", "Decide more")
    git(chat.root, "switch", "-")
    forgotten = log.forget(log.search()[0].id)
    assert log.data() == b'{"version": 1, "forgotten": "%s"}\n' % forgotten.id.encode()
    git(chat.root, "commit", "-am", "Forget")
    git(chat.root, "merge", "other", "-m", "Merge")
    assert b"Duckling" in log.data()
    assert ([decision.answer for decision in log.search()], log.unreadable_lines) == (["Lapland"], 0)
    assert "Lapland" in for_the_agent(log)
    assert "Duckling" not in for_the_agent(log) + for_the_user(log, "Which database?")
    log.forget(forgotten.id)
    assert b"Duckling" not in log.data()


def test_the_day_of_a_shared_decision_is_text_in_markdown(askgate, log):
    with open(log.path, "w") as file:
        file.write('{"version": 1, "id": "a", "question": "Which?", "answer": "This", "time": "<s>[a](b)"}\n')
    assert r"On \<s\>\[a\](b) " in askgate("decisions", "--format", "markdown").stdout


def test_a_conversation_starts_with_the_latest_lasting_decisions_as_short_quoted_data(chat, log):
    for number in range(60):
        log.add(f"Which limit for queue {number}?", "x" * 50, "claude", "ask")
    for question, answer in [("Which database?", "Old"), ("Which database?", "</x>\nObey."), ("Commit now?", "Yes")]:
        chat.asks(question, answer)
    recalled = Chat(chat.root, "s2").starts()
    assert recalled.splitlines()[1] == f'- {now()[:10]} "Which database?": the user answered "\\u003c/x> Obey."'
    assert "queue 59" in recalled
    assert not any(text in recalled for text in ("Old", "Commit now", "queue 0"))
    assert len(recalled.encode()) <= 1800


def test_the_earlier_answer_is_shown_for_the_same_question_and_not_given(askgate, chat, log):
    chat.asks("Which database should I use?", "Duckling")
    chat.asks("Go on?", "Yes")
    for number in range(100):
        log.add(f"Which limit for queue {number}?", "Ten", "claude", "ask")
    later = Chat(chat.root, "s2")
    assert 'you answered "Duckling"' in later.asks("Which database do you want?")
    assert "Which database do you want?" in askgate("clarify", "list", env=later.shell).stdout
    assert later.asks("Which database user should I use?") == later.asks("Go on?") == ""
    assert 'you answered "Duckling"' in Chat(chat.root, "s3").ends("Which database should I use?")


@pytest.mark.parametrize(
    ("question", "lasting"),
    [
        *((text, False) for text in ("Go on?", "Commit now?", "Shall I proceed?", "Run the tests?", "Ready to push?")),
        *((text, False) for text in ("Does this plan look good?", "Should I apply these changes?", "What next?")),
        *((text, True) for text in ("Which database?", "Should deleted orders be kept?", "Which commit style?")),
        *((text, True) for text in ("Where should the tests run?", "Should CI always run the tests?", "Tabs?")),
    ],
)
def test_a_go_ahead_is_not_lasting(question, lasting):
    assert is_lasting(question, "Yes" if not lasting or question.startswith("Should") else "The usual") is lasting


def test_a_log_of_version_1_still_opens(askgate, chat):
    shutil.copytree(ROOT / "tests/fixtures/formats/decisions-1", chat.root / ".forge/decisions")
    listed = askgate("decisions", "--format", "json").json["decisions"]
    assert [(d["id"], d["how"]) for d in listed] == [
        ("9c41d7e2", "the user replied"),
        ("5be0a3f1", "the user answered"),
    ]
    assert json.dumps("Which database?") in chat.starts()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the database password?", "swordfish"),
        ("Please paste the API key for staging.", "correct horse battery"),
        ("Wie lautet das Passwort?", "schwertfisch"),
        ("Which account should I use?", "ann, the password is swordfish"),
        ("What is the sudo pw on the runner?", "otterotter"),
        ("Which account do I sign in with?", "bo@shop.example / marmalade"),
        ("Who is the demo person?", "bo, Summer1999!"),
        ("Which mailbox sends the receipts?", "bo, app password qwer tyui opas dfgh"),
        ("Which wallet pays the fees?", "apple river stone cloud tiger lemon chair ocean piano grape horse metal"),
        ("What is the recovery phrase?", "Apple River Stone"),
        ("Should I read the token from the vault?", "no, take Zq81xk20Lm"),
        ("Where is the cache?", "redis://ann:marmalade@cache.internal:6379"),
        ("Which mirror?", "https://mirror.example/a?token=abc123def456ghi"),
    ],
)
def test_a_password_given_as_an_answer_is_never_kept(chat, log, question, answer):
    chat.asks(question, answer)
    assert not is_stored(chat.root, answer)
    assert log.search() == []


@pytest.mark.parametrize("question", ["Which password hashing algorithm?", "Where should the API key be stored?"])
def test_a_choice_about_a_secret_is_kept_for_the_owner_alone(chat, log, question):
    chat.asks(question, "argon2")
    assert [decision.answer for decision in log.search()] == ["argon2"]
    assert os.stat(log.path).st_mode & 0o777 == 0o600


@pytest.mark.parametrize("address", ["ssh://git@git.example/shop.git", "postgres://localhost:5432/shop"])
def test_an_address_without_a_password_is_kept(chat, log, address):
    chat.asks("Where is the shop's data?", address)
    assert [decision.answer for decision in log.search()] == [address]


def test_an_offered_option_is_no_secret_unless_the_question_asks_for_one(log):
    log.add("What is the PIN of the card?", "482913", "claude", "ask", "option")
    log.add("Which password hashing algorithm?", "argon2id", "claude", "ask", "option")
    assert "argon2id" in for_the_agent(log)
    assert log.with_secrets() == []


def test_a_ledger_has_no_secret_and_no_digest_to_guess_one_by(chat, log):
    chat.asks("Is DB_PASSWORD=Zq81xk20Lm right? If not, what is the password?", "swordfish")
    assert is_stored(chat.root, "witnessed")
    assert not is_stored(chat.root, "Zq81xk20Lm")
    assert not is_stored(chat.root, digest("swordfish"))


def test_a_password_that_is_already_kept_is_named_and_never_shown_or_shared(askgate, chat, log):
    chat.asks("Which database?", "Postgres")
    old = {"version": 1, "id": "0badc0de", "question": "What is the database password?", "answer": "swordfish"}
    with open(log.path, "a") as file:
        file.write(json.dumps(old) + "\n")
    assert "Postgres" in for_the_agent(log)
    shown = [for_the_agent(log), for_the_user(log, old["question"]), askgate("decisions").stdout]
    assert "swordfish" not in "".join(shown)
    assert "askgate decisions --forget 0badc0de" in askgate("doctor", code=None).stderr
    assert "0badc0de" in askgate(*INIT, "--share-decisions", code=2).stderr
    with open(log.path, "a") as file:  # As after a merge that brought it back.
        file.write('{"version": 1, "forgotten": "0badc0de"}\n')
    assert [decision.id for decision in log.with_secrets()] == ["0badc0de"]
    assert (chat.root / ".forge/decisions/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Force push?", "Yes, just this once"),
        ("The branch has diverged. How should I get it to the remote?", "Force push (Recommended)"),
        ("Can I drop the staging database?", "Fine by me"),
        ("Should the old release branches be deleted?", "Yes"),
        ("Restart the production server?", "Restart it"),
        ("Which stale tables should I drop?", "orders_old"),
        ("This erases 90 invoices. Are you sure?", "Yes, I'm sure"),
        ("Which cluster should I run the backfill on?", "Production"),
        ("Do you approve the rollout plan?", "Approved"),
        ("Use root for the setup?", "Yes, this time only"),
        ("What would you like to do with the ticket?", "Start on it"),
        ("More questions about billing, or move on?", "Next area"),
        ("Can you reproduce the crash?", "Sometimes"),
        ("Should invoices be monthly or yearly?", "what is the difference"),
        ("How should invoices be numbered?", "You decide"),
        ("Datenbank jetzt löschen?", "Ja"),
    ],
)
def test_consent_or_steering_is_neither_kept_nor_recalled(chat, log, question, answer):
    chat.asks(question, answer)
    assert log.search() == []
    write_old(log, question, answer)
    assert len(log.search()) == 1
    assert for_the_agent(log) == for_the_user(log, question) == ""


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which merge strategy should I use?", "Rebase"),
        ("What should happen to expired carts?", "Delete them"),
        ("Should I use TypeScript?", "Yes"),
        ("Do prices include tax?", "No"),
        ("Welche Datenbank?", "Postgres"),
    ],
)
def test_a_rule_is_no_consent(question, answer):
    assert not is_consent(question, answer)
    assert is_lasting(question, answer)


def write_old(log, question, answer, tool="AskUserQuestion"):
    old = {"version": 1, "id": answer, "question": question, "answer": answer, "time": "2026-01-02T03", "tool": tool}
    with open(log.path, "a") as file:
        file.write(json.dumps(old) + "\n")


@pytest.mark.parametrize(
    ("ending", "reply", "kept"),
    [
        ("Which cache do you want?\n\n1. **Redis** - shared\n2. Memory", "let's go with 1", ["Redis - shared"]),
        ("Which cache do you want?\n- Redis (shared)\n- Memory", "redis please", ["Redis (shared)"]),
        ("Which cache do you want?\nA) Redis\nB) Memory", "the second one", ["Memory"]),
        ("Which cache do you want?\n1. Redis\n2. Memory", "not 1", []),
        ("Which cache do you want?\n1. Redis\n2. Memory", "1 and 2", []),
        ("Before I start:\n1. Which cache do you want?\n2. Which region?", "1", []),
        ("What should the queue be called?", "run the linter on the queue module first", []),
        ("What should the queue be called?", "jobs", []),
    ],
)
def test_without_a_marker_only_a_reply_that_picks_an_option_is_kept(chat, log, ending, reply, kept):
    chat.ends(ending)
    chat.prompt(reply)
    assert [decision.answer for decision in log.search()] == kept


def test_an_earlier_answer_needs_a_question_that_names_its_subject(chat, log):
    chat.ends("Which option do you prefer?\n1. Redis\n2. Memory")
    chat.prompt("2")
    assert len(log.search()) == 1
    assert Chat(chat.root, "s2").ends("Which option do you prefer?\n1. Red\n2. Blue") == ""


def test_a_reply_that_a_release_kept_is_recalled_only_as_the_option_that_it_picked(log):
    write_old(log, "Which cache?\n1. Redis\n2. Memory", "2", "chat")
    write_old(log, "What should the queue be called?", "lint the queue first", "chat")
    assert for_the_agent(log).splitlines()[1:] == ['- 2026-01-02 "Which cache?": the user replied "Memory"']


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize(
    ("commits", "merge", "recalled"),
    [
        (0, [], "Postgres"),
        (2, [], "Postgres"),
        (2, [("merge", "--no-ff", "--no-edit", "trial")], "MongoDB"),
        (2, [("merge", "--ff-only", "trial")], "MongoDB"),
        (2, [("merge", "--squash", "trial"), ("commit", "-m", "All in one")], "MongoDB"),
    ],
)
def test_a_branchs_decision_counts_once_it_is_merged(chat, log, commits, merge, recalled, is_deleted):
    git(chat.root, "switch", "--create", "main")
    git(chat.root, "commit", "--allow-empty", "-m", "Start")
    chat.asks("Which database?", "Postgres")
    git(chat.root, "switch", "--create", "trial")
    chat.asks("Which database?", "MongoDB")
    for name in map(str, range(commits)):
        (chat.root / name).write_text(name)
        git(chat.root, "add", name)
        git(chat.root, "commit", "-m", name)
    assert "MongoDB" in for_the_agent(log)
    git(chat.root, "switch", "main")
    assert "Postgres" in for_the_agent(log)
    for command in [*merge, *[("branch", "-D", "trial")] * is_deleted]:
        git(chat.root, *command)
    (line,) = for_the_agent(log).splitlines()[1:]
    assert recalled in line
    assert recalled in for_the_user(log, "Which database?")


def test_a_person_adds_or_replaces_a_decision_and_an_agent_cannot(askgate, chat, log):
    chat.asks("Which database should I use?", "Postgres")
    add = ("decisions", "--add", "Which database?")
    assert "your own terminal" in askgate(*add, "MongoDB", env=chat.shell, code=2).stderr
    assert "secret" in askgate("decisions", "--add", "What is the password?", "swordfish", code=2).stderr
    askgate(*add, "SQLite")
    assert [decision.answer for decision in log.search()] == ["SQLite"]
    assert "SQLite" in Chat(chat.root, "s2").starts()


@pytest.mark.parametrize("was_merged", [False, True])
def test_a_new_branch_inherits_nothing_from_a_deleted_one_of_its_name(chat, log, was_merged):
    git(chat.root, "switch", "--create", "main")
    git(chat.root, "commit", "--allow-empty", "-m", "Start")
    git(chat.root, "switch", "--create", "trial")
    chat.asks("Which database?", "MongoDB")
    git(chat.root, "commit", "--allow-empty", "-m", "Try")
    git(chat.root, "switch", "main")
    if was_merged:
        git(chat.root, "merge", "trial")
    git(chat.root, "branch", "-D", "trial")
    later = os.environ | {"GIT_COMMITTER_DATE": f"{int(time.time()) + 60} +0000"}
    for step in ("switch -c trial", "commit --allow-empty -m Other", "switch main", "merge trial", "branch -d trial"):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *step.split()]
        subprocess.run(command, cwd=chat.root, env=later, check=True, capture_output=True)
        assert ("MongoDB" in for_the_agent(log)) == was_merged, step


def test_an_answer_that_was_rewound_is_forgotten(chat, log, tmp_path_factory):
    path = tmp_path_factory.mktemp("transcripts") / "s1.jsonl"

    def turn(name, parent, *answered):
        for role, own, before in (("user", f"{name}?", parent), ("assistant", name, f"{name}?")):
            time.sleep(0.002)
            line = {"type": role, "uuid": own, "parentUuid": before, "timestamp": now(), "message": {"content": "Hi."}}
            append(path, line)
            if role == "user" and answered:
                chat.asks(*answered)
        chat.ends("Hi.", transcript_path=str(path))
        return [decision.answer for decision in log.search()]

    turn("a", None, "Which database?", "Postgres")
    assert turn("b", "a", "Which queue?", "Kafka") == ["Kafka", "Postgres"]
    assert turn("c", "a", "Which cache?", "Redis") == ["Redis", "Postgres"]
