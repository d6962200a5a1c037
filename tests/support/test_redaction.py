import base64
import html
import json
import re
import shlex
import subprocess
import sys
from urllib.parse import quote, quote_plus

import pytest
import yaml

from askgate.errors import UsageError
from askgate.support.redaction import MARKER, Redactor, is_secrets_file, user_patterns, values_in_secrets_file
from askgate.support.text import one_line
from benchmarks.redaction import FORMS, leaks

TOKEN = "ghp_" + "MadeUp0" * 5
KEY_LINES = [f"MadeUp{number}" * 9 for number in range(3)]
KEY = "\n".join(["-----BEGIN OPENSSH PRIVATE KEY-----", *KEY_LINES, "-----END OPENSSH PRIVATE KEY-----"])
MIDDLE = "\n".join(f"MadeUp+{number}" * 8 for number in range(3))


def shown(text, redactor=None):
    return re.sub(MARKER, "*", (redactor or Redactor()).redact(text))


def numbered(text):
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(text.split("\n"), 1))


def with_file(folder, *lines):
    (folder / ".askgate-redact").write_text("\n".join(lines))
    return Redactor(user_patterns((), folder))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("redis://:hunter2@cache:6379/0", "redis://*@cache:6379/0"),
        ("postgres://app:p@ss/w#rd@db/shop", "postgres://*@db/shop"),
        ("amqp://app:12/34@queue", "amqp://*@queue"),
        ("smtp://ada@example.com:hunter2@mail:25", "smtp://*@mail:25"),
        ("https://app:p@ss/word@example.com/@scope/name", "https://*@example.com/@scope/name"),
        ("http://app:p/w@d@localhost:80", "http://*@localhost:80"),
        ("https://0123456789abcdef01234567@example.com/a.git", "https://*@example.com/a.git"),
        ("redis://:one@a,redis://:two@b", "redis://*@a,redis://*@b"),
        (f"\x1b[1;31m{TOKEN}\x1b[0m", "\x1b[1;31m*\x1b[0m"),
        (f"key\x1b[m\x1b[K{TOKEN}", "key\x1b[m\x1b[K*"),
        (f"\x1b[31m{TOKEN[:4]}\x1b[m{TOKEN[4:]} found", "\x1b[31m* found"),
        (rf"printf '\033[32m{TOKEN}'", r"printf '\033[32m*'"),
        (rf"a\t{TOKEN} b%3D{TOKEN} c\u003d{TOKEN}", r"a\t* b%3D* c\u003d*"),
        ("Bearer \x1b[1m0123456789abcdef0", "Bearer \x1b[1m*"),
        ("Authorization: Basic YWRhOmh1bnRlcjI=", "Authorization: Basic *"),
        (numbered(KEY), "     1\t*"),
        (numbered(KEY.partition("\n")[2]), "     1\t*"),
        ("jdbc:mysql://db/shop?user=app&password=hunter+22&ssl=1", "jdbc:mysql://db/shop?user=app&password=*&ssl=1"),
        ("Server=db;Password=hunter+22;", "Server=db;Password=*;"),
        ("AWS_SECRET_ACCESS_KEY=MadeUp0/MadeUp0 x-api-key: MadeUp0123", "AWS_SECRET_ACCESS_KEY=* x-api-key: *"),
        (r'"redis:\/\/:hunter2@cache"', r'"redis:\/\/*@cache"'),
        (json.dumps(json.dumps('"password": "hunter+22"')), json.dumps(json.dumps('"password": "*"'))),
        (f"\x1b(B{TOKEN}", "\x1b(B*"),
        (f"key.pem-3-{MIDDLE[:64]}", "key.pem-3-*"),
        (MIDDLE, "*\n*\n*"),
        (numbered(f"{MIDDLE}\nMadeUp=="), "     1\t*\n     2\t*\n     3\t*"),
        (f"id_ed25519:3:{'MadeUp0' * 10}", "id_ed25519:3:*"),
        (f"key: |\n    {MIDDLE[:64]}\n-{MIDDLE[:64]}", "key: |\n*\n*"),
        (KEY.replace("OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"), "*"),
    ],
)
def test_a_known_shape_is_found_however_it_is_shown(text, left):
    assert shown(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "http://localhost:3000/@vite/client",
        "http://localhost:$PORT/users?mail=ada@example.com",
        "http://[::1]:8080/@home",
        "https://example.com/a:b/@c",
        "ssh://git@example.com:22/shop.git",
        "postgres://db:5432/shop by ada@example.com",
        "a task-management-for-teams-2026 page",
        KEY.replace("OPENSSH PRIVATE KEY", "CERTIFICATE"),
        f"-----BEGIN CERTIFICATE-----\n{MIDDLE}",
        numbered(f"-----BEGIN CERTIFICATE-----\n{MIDDLE}"),
        f"{MIDDLE}\n-----END CERTIFICATE-----",
        "0123456789abcdef" * 4,
        "?api_key=YOUR_API_KEY&password=${PASSWORD_2}",
        f"integrity sha384-{MIDDLE[:64]}",
    ],
)
def test_ordinary_text_stays(text):
    assert shown(text) == text


def test_a_variable_of_several_lines_is_found_in_parts(monkeypatch):
    monkeypatch.setenv("SIGNING_KEY", "\n".join(KEY_LINES))
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: a\nX-Login: made-up-login")
    monkeypatch.setenv("DB_PASS", "made-up-word")
    assert shown(numbered("\n".join(KEY_LINES))) == "     1\t*"
    assert shown(f"{KEY_LINES[1]} made-up-login made-up-word given-value", Redactor((), ["given-value"])) == "* * * *"


@pytest.mark.parametrize(
    "show",
    [str, numbered, json.dumps, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\n.env:2:")],
)
def test_anchors_work_on_each_line(tmp_path, show):
    left = shown(show("first\nSECRET=hunter2\nNO SECRET\nlast"), with_file(tmp_path, r"^SECRET=\w+$"))
    assert "hunter2" not in left
    assert "NO SECRET" in left


@pytest.mark.parametrize("password", ["ab+cd+12", "+MadeUp/0=", "Made(Up0?", "Made$Up^0", "#MadeUp0", r"Made\Up0"])
def test_a_pasted_password_is_redacted(tmp_path, password):
    assert shown(f"use {password} here", with_file(tmp_path, "# A comment", password)) == "use * here"


def test_a_mistyped_pattern_is_refused_without_being_shown(tmp_path):
    with pytest.raises(UsageError, match="askgate-redact:1: not a regular expression") as refused:
        with_file(tmp_path, r"CUSTOMER-(\d+")
    assert "CUSTOMER" not in refused.value.message


def test_a_marker_is_a_plain_word_that_is_not_redacted_again(tmp_path):
    redactor = with_file(tmp_path, r"(?<=token=)\S+", "acted")
    once = redactor.redact("token=hunter2")
    assert once == shlex.quote(once) == redactor.redact(once) != "token=hunter2"


@pytest.mark.timeout(60)
@pytest.mark.slow
@pytest.mark.parametrize(
    "piece", ["QUJD\n", "a://b:", "https://a:@", "1:", "\x1b[0m", "eyJabcdefgh-", "Bearer ", "pwd=", "curl "]
)
def test_a_long_repetition_does_not_hang(piece):
    assert Redactor().redact(f"{piece * 20_000} {TOKEN}").count("MadeUp0") == 0


def test_a_hook_can_afford_the_import():
    code = "import sys, askgate.support.redaction; print({'threading', 'pathlib', 'hashlib'} & set(sys.modules))"
    path = [part for part in sys.path if part.endswith("/src")]
    done = subprocess.run([sys.executable, "-Sc", code], env={"PYTHONPATH": path[0]}, capture_output=True, text=True)
    assert done.stdout == "set()\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        *((name, "", True) for name in (".env", ".env.local", "tls.pem", "id_rsa", ".netrc", "prod.tfvars")),
        ("credentials.json", "", True),
        (".env.example", "API_KEY=", False),
        ("id_rsa.pub", "ssh-rsa AAAA", False),
        ("local.yaml", "database: postgres://ann:hunter2x@db/app\n", True),
        ("local.yaml", "database: postgres://db/app\n", False),
        ("secrets.py", "import os\n", False),
    ],
)
def test_a_file_of_secrets_is_known_by_its_name_or_its_content(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert is_secrets_file(tmp_path / name) is expected


@pytest.mark.parametrize("form", yaml.safe_load(FORMS.read_text())["first"])
def test_a_secret_is_found_in_the_forms_that_tools_print(form):
    assert leaks(form) == 0


@pytest.mark.parametrize(
    "code",
    [
        "password = request.form['password']",
        "connect(user=user, password=password2, token=self.auth_token)",
        "    password: string;",
        '{"password": "Password", "token": "identifier", "key": "user_2024"}',
        "export API_TOKEN=$(vault read shop) DB_PASSWORD=${DB_PASSWORD:-postgres} SORT_KEY=created_at",
        "password: ${{ secrets.DB_PASSWORD }}",
        "PASSWORD_FILE=/run/secrets/db MAX_TOKENS=100000",
        "const apiKey = process.env.API_KEY_2",
        "The password is required, and a token is base64-encoded.",
        'curl -u "$USER:$PASSWORD" example.com; mkdir -p build2024; docker run -p 8080:80 mysql',
    ],
)
def test_code_about_secrets_stays(code):
    assert shown(code) == code


@pytest.mark.parametrize(
    "write",
    [
        *(
            str,
            repr,
            json.dumps,
            shlex.quote,
            html.escape,
            quote,
            quote_plus,
            lambda text: json.dumps(json.dumps(text)),
        ),
        *(lambda text: text.encode().hex(), lambda text: one_line(text, 12)),
        *(lambda text, lead=lead: base64.b64encode((lead + text).encode()).decode() for lead in ("", "a", "a:")),
    ],
)
def test_a_known_value_is_found_in_its_usual_encodings(write):
    value = "MadeUp's \"é&/+ word"
    assert re.fullmatch(r"""\w{0,3}[\\"']*\*[\\"'…]*""", shown(write(value), Redactor(secrets=[value])))


def test_a_secret_that_is_found_once_is_hidden_everywhere():
    data = ["Log in with Zq81MadeUp.", {"password": "Zq81MadeUp"}, {"What is your PIN?": "481516"}, "It is 481516."]
    assert not re.search("Zq81|4815", str(Redactor().redact_data(data)))


def test_the_values_of_a_file_of_secrets_are_those_that_are_no_plain_settings(tmp_path):
    lines = [
        "NODE_ENV=production",
        "SITE=shop.example",
        "MODEL=sonnet-4-5",
        "API_KEY=your-key",
        "export DB_PASS='a b c d'",
    ]
    (tmp_path / ".env").write_text("\r\n".join([*lines, "STRIPE=made-up-1 # live"]))
    assert set(values_in_secrets_file(tmp_path / ".env")) == {"a b c d", "made-up-1"}


def test_the_secret_parts_of_an_address_in_a_file_of_secrets_are_known(tmp_path):
    lines = ["HOOK=https://chat.example/hooks/8fj3kd9sl2mx", "DSN=https://9f8e7d6c5b4a@in.example/1"]
    lines += ["DATABASE_URL=postgres://shop:tea%40time12@db.example:5432/orders", "SITE=https://shop.example/v2/about"]
    (tmp_path / ".env").write_text("\n".join(lines))
    assert set(values_in_secrets_file(tmp_path / ".env")) == {
        "8fj3kd9sl2mx",
        "9f8e7d6c5b4a",
        "tea%40time12",
        "tea@time12",
        "shop:tea%40time12",
    }


@pytest.mark.parametrize("form", ['["--api-key", "{}"]', '[\n  "--token",\n  "{}"\n]', '"GITHUB_PAT":"{}"'])
def test_a_key_in_the_settings_of_an_mcp_server_is_found(form):
    assert Redactor().secrets_in(form.format("ZQ7hd92KsLq0Xw3V")) == ["ZQ7hd92KsLq0Xw3V"]


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        ("It's madeup2", "It's *"),
        ("use madeupword", "use *"),
        ("made up phrase", "*"),
        ("Madeup2024 rocks!", "*"),
        ("It's made up2 phr4se!x", "It's *"),
        ("abcd efgh ijkl mnop", "*"),
        ("The password is Madeupword.", "The password is *."),
        ("madeup2, but do not save it", "*, but do not save it"),
        ("I don't know.", "I don't know."),
        ("Use the one in .env", "Use the one in .env"),
    ],
)
def test_a_password_in_ones_own_words_is_found_and_a_label_is_not(answer, left):
    asked = "What is the database password?"
    own, picked = Redactor().redact_data([{asked: {"text": answer}}, {asked: "Use vault"}])
    assert (re.sub(MARKER, "*", own[asked]["text"]), picked[asked]) == (left, "Use vault")
