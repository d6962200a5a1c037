"""Secrets that have no shape of their own, and are known by the name, flag or question that goes with them."""

import re
from collections.abc import Iterator

_SECRET_VARIABLE = (
    r"(?i)KEY(?!BOARD|MAP|WORD|CHAIN|RING)|TOKEN(?!S|IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|CUSTOM_HEADERS"
    r"|_(?:PASS|PWD?|AUTH|PAT|COOKIE)$"
)
_ABOUT_A_SECRET = (
    r"(?i)(?:^|_)(?:SORT|PRIMARY|FOREIGN|PARTITION|CACHE|PUBLIC|CONFIG|PROJECT)_KEY|(?:^|_)(?:MON|TUR|HOT)KEY"
    r"|_(?:NAME|FILE|PATH|DIR|TYPE|LENGTH|LIMIT|TTL|PREFIX|ENABLED|ALGORITHM|ENDPOINT|MS|SECONDS)$"
)

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd?)|(?:require|store|key)pass"
_KEY = r"(?:api|access|secret|private|auth|account|master|licen[sc]e|signing|encryption|app|client|shared)[_ -]?key"
_NAME = (
    rf"(?i:(?P<password>{_PASSWORD})|{_KEY}(?:[_-](?:base|data))?|secret(?:string)?|token|credentials?|(?<![a-z])auth"
    r"|(?<=_)pat|(?<![a-z])psk|sess(?:ion)?_?id|(?<=[?&])(?:key|sig)|(?<=-)signature|(?<=[a-z][_-])key)"
)
_QUOTED = r"""(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n])){1,4000}+)(?P=quote)"""
_BARE = r"""(?P<bare>(?:[^\s"'`\\&;,<]|[&;,](?![\w .-]{1,40}=|[\s&"']|$)|<(?!/)){1,4000}+)"""
_VALUE = f"(?:{_QUOTED}|{_BARE})"
_LINKS = (
    r"""\\?["']?\]?(?:: ?str(?:ing)?)?[ \t]{0,40}(?:=>|[:?]?=|:)[ \t]{0,40}""",  # Settings, headers and code.
    r""">(?=[^<\n]{1,4000}</)""",
    r"""\\?["']?,?\s{1,40}\\?["']?value\\?["']?[:=] ?""",  # A list of names and values, as Kubernetes has.
    r"""["'], ?(?=["'][^"'\n]{1,200}["']\))""",  # As in `define('DB_PASSWORD', '…')`.
    r"""(?:(?: is \w{3,12})? (?:for|of) [^\s:]{1,40}(?: [^\s:]{1,40})?)?"""  # A sentence, or a table.
    r"""(?::| is:?| was| set to|[ \t|│]{1,40})[ \t]{0,9}""",
)
_ASSIGNMENT = rf"{_NAME}(?:_?\d)?(?P<link>{'|'.join(_LINKS)})(?={_VALUE})"

_WORD = r"""(?P<secret>(?<=')[^'\n]{1,200}(?=')|(?<=")[^"\n]{1,200}(?=")|[^\s"'`\\]{1,200})"""
_ARGUMENTS = r"\b(?:[^\n|;&]|\\\n){0,300}?\s"
_FLAG_IN_A_LIST = (
    r"""(?i)--[\w-]{0,30}(?:api-?key|token|secret|password)\\?["'],\s{0,40}\\?["']"""
    r"""(?=[^\s"']{0,99}\d)(?P<secret>[^\s"'\\]{6,400})"""
)
# Each is tried only on a text that holds its first part.
_PLACES = (
    ("curl", rf"""curl{_ARGUMENTS}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,80}}:{_WORD}"""),
    (" -p", rf"""(?:mysql\w{{0,6}}|mariadb|7z){_ARGUMENTS}-p["']?{_WORD}"""),
    (" -p", rf"""(?:sshpass|mongo\w{{0,7}}|(?:docker|podman|az|oc|cf|registry) login){_ARGUMENTS}-p ?["']?{_WORD}"""),
    ("redis-cli", rf"""redis-cli{_ARGUMENTS}-a ["']?{_WORD}"""),
    ("sqlcmd", rf"""sqlcmd{_ARGUMENTS}-P ?["']?{_WORD}"""),
    ("ldap", rf"""ldap[a-z]{{3,6}}{_ARGUMENTS}-w ["']?{_WORD}"""),
    ("http", rf"""\bhttps? (?:-\S+ )*?(?:-a|--auth) ["']?[^\s:"']{{1,80}}:{_WORD}"""),
    (" -u ", rf"""(?:smb\w{{3,6}}|rpcclient){_ARGUMENTS}-U ["']?[^\s%]{{1,80}}%{_WORD}"""),
    ("auth", rf"""(?i)auth(?: ?= ?)?\(["'][^"'\n]{{1,80}}["'], ?["']{_WORD}"""),
    ("--", _FLAG_IN_A_LIST),
    ("securestring", rf"""(?i)ConvertTo-SecureString (?:-\w+ ){{0,3}}["']{_WORD}"""),
    ("chpasswd", r"""\w:(?P<secret>[^\s"']{1,200})["']? ?\| ?(?:sudo )?chpasswd"""),
    ("webhook", r"/webhooks/\d+/(?P<secret>[\w-]{30,})"),
    ("unseal", r"Unseal Key(?: \d+)?: (?P<secret>\S{20,})"),
    (" pass:", rf" pass:{_WORD}"),
    ("@", r"(?<=\w):(?P<secret>[^\s:]{1,200})@(?:tcp|unix)\("),
    ("@", r"(?:sqlplus |jdbc:oracle:\w{3,4}:)\w{1,40}/(?P<secret>[^\s@]{1,200})@"),
    ("identified", rf"""(?i)identified (?:with \w+ )?by ["']{_WORD}"""),
    ("machine ", r"machine \S+\s+login \S+\s+password (?P<secret>\S+)"),
    (":", r"(?m)^[\w.*-]{1,200}:(?:[56]\d{3}|\*):[a-zA-Z*][\w*-]{0,63}:[a-zA-Z][\w.-]{0,63}:(?P<secret>\S{4,200})$"),
    ("$", r"(?P<secret>\$(?:2[aby]|apr1|[156y]|argon2id?)\$[\w$./=,+]{28,200})"),
    ("authorization", r"""(?i)authorization\\?["']?: ?\\?["']?[a-z]{3,12} (?=\S{0,80}\d)(?P<secret>[\w.~+/:=-]{8,})"""),
)
_COOKIES = r"""(?i)cookie\\?["']?(?:: ?| )\[?\\?["']?(?P<pairs>[\w.-]{1,80}=[^\n'\\]{1,4000})"""
_COOKIE = r"""(?i)(?:^|; ?)(?!(?:path|domain|expires|max-age|samesite)=)[\w.-]+="?([^\s;"]{8,})"""

_PLACEHOLDER = (
    r"(?i)^(?:\$[a-z_]+\d?$|[<\[(]|%[s(]|%\w+%|[~.]{0,2}/(?-i:[A-Za-z][a-z_.-]*\d?/?)*+$"
    r"|\w+://|\W+$|(.)\1+$)|\$[{(]|\{[\w.{ ]*\}|\{\{|#\{"
    r"|your|xxx|\*\*\*|\.\.\.|change.?me|placeholder|redacted|^(?:my|an?|some|new|old|test|fake|dummy|example)?[_ -]?"
    r"(?:api|access|secret|auth)?[_ -]?(?:pass(?:word|wd|phrase)?|secret|token|key|test|dummy|example|value)$"
    r"|^(?:true|false|null|none|nil|undefined|string|required|optional|postgres|mysql|root|admin|guest|unknown)$"
)
_CODE = r"(?i)^[!*&@+-]{0,2}[a-z_$][\w$]*(?:[(\[<{]|(?:\??\.|->|::)[a-z_$#][\w$]{0,30}(?![\w$-]))|^[{=>:/(\[]|^0x"
_DRAWN = r"(?:[a-z]{1,4}\.)?(?=(?:[A-Za-z+/]*+\d){2})[A-Za-z\d+/]{20,}=*"
_IDENTIFIER = r"[_$]*(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}|[_.:/ -]|(?:8|16|32|64|256|509|512)(?!\d)|[vV]?\d(?![\da-z]))++"

_SECRET_NOUN = (
    r"(?:pass ?(?:word|phrase|code)|passwd|pwd|(?:api|access|secret|private|licen[sc]e|ssh|signing|encryption)[ _-]?key"
    r"|secret|token|credential|(?<![a-z])(?:pin|otp|pw|cred)"
    r"|(?:2fa|mfa|verification|security|recovery|backup|one-time) code"
    r"|(?:seed|recovery|backup|secret) (?:phrase|word)|recovery key|mnemonic"
    r"|connection string|passwort|kennwort|mot de passe|contraseña|senha|пароль|パスワード|密码|密碼|비밀번호)s?"
)
# The noun ends its phrase: "the password for staging?", but not "the password policy?".
_ASKS_FOR_ONE = (
    rf"(?im){_SECRET_NOUN}[`*\"']*(?:\s*(?:[?:.,(]|$)|[^\x00-\x7f]"
    r"| (?:for|of|to|on|that|so|here|please|and|or|value|is|i|you|should|shall|do|does|would|will|can|für|de|du)\b)"
)
_STATES_ONE = (
    r"(?i)\b(?:pass(?:word|phrase|code)|pwd?|pin)"
    r"(?:(?:'s| is|:|=| ?[\"'`]) ?\S+(?:[,.;]|$| and )|(?: is|:)?(?: [a-z]{4}){4}\b| \d{4}| [a-z]+\d)"
    r"|\buser(?:name)?\b.{1,60}\bpass(?:word)? \S+$"
)
_ASKS_FOR_A_LOGIN = (
    r"(?i)\b(?:log|sign) ?(?:in|on)(?:to)? (?:with|as|to)\b"
    r"|\bhow (?:\w+ ){1,2}(?:(?:log|sign) ?in|connect|authenticate)"
    r"|\b(?:login|account|user(?:name)?|credential)s?(?:\?| (?:for|to|should|shall|do|can|details)\b)"
)
_NAME_AND_PASSWORD = r"[\w.@+-](?: [/|:] |:(?![/\d ])|(?<=\w)/(?=[^\s/]*\d))([^\s/]{4,200})(?!\S)"
_ADDRESS = r"/|\.[a-z]{1,10}(?::\d+)?$|[(=]"  # A path, a host, a mail address or code.
_LEAD_IN = r"(?i)^(?:.*(?::| is|'s|’s) |(?:\w+,? )?(?:use|try) )"
_OF_A_SENTENCE = (
    r"(?i)[,;?]\s|\b(?:i|you|it|we|an?|the|my|no|not|none|don|in|from|with|for|to|of|one|same|as|and|or"
    r"|skip|later|leave|empty|blank|default|existing|random|generate|whatever|anything)\b"
)
_WALLET_WORDS = r"(?<![a-z] )\b(?:(?!(?:the|and|for|but|with|not|are|should)\b)[a-z]{3,8}(?: |\.?$)){12,24}"
_SECRET_STEMS = (
    *("pass", "pw", "key", "secret", "token", "credential", "pin", "otp", " code", "connection s"),
    *("kennwort", "senha", "cred", "phrase", " word", "mnemonic"),
)
_ASKS_ABOUT_ONE = r"(?i)\W*(?:how|where|when|why|what (?:should )?happens?|should|shall|do (?:you want|we)|is|are)\b"


def is_secret_name(variable: str) -> bool:
    return bool(re.search(_SECRET_VARIABLE, variable)) and not re.search(_ABOUT_A_SECRET, variable)


def is_placeholder(value: str) -> bool:
    """Whether the value only stands where a secret would, as `${TOKEN}` and `your-key` do."""
    return re.search(_PLACEHOLDER, value) is not None


def is_unwordlike(value: str) -> bool:
    """Whether the value mixes kinds of character as no word, number or name in a program does."""
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!#%^*+@$&]|^(?>\w*?[a-z][A-Z]){3}\w*$", value)
    return bool(is_mixed) and not re.fullmatch(_IDENTIFIER, value) and not re.search(r"\s", value)


def named_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the text has a value that its name, or its place in a command, shows to be a secret."""
    lower = text.lower()
    if re.search("pass|pw|key|secret|token|cred|auth|psk|sess|sig|_pat", lower):
        yield from _assigned_spans(text)
    for sign, pattern in _PLACES:
        if sign in lower:
            yield from (found.span("secret") for found in re.finditer(pattern, text) if _is_given(found["secret"]))
    for header in re.finditer(_COOKIES, text) if "cookie" in lower else ():
        start = header.start("pairs")
        cookies = (
            found for found in re.finditer(_COOKIE, header["pairs"]) if is_unwordlike(found[1]) and _is_given(found[1])
        )
        yield from ((start + found.start(1), start + found.end(1)) for found in cookies)


def _assigned_spans(text: str) -> Iterator[tuple[int, int]]:
    pattern, position = re.compile(_ASSIGNMENT), 0
    while found := pattern.search(text, position):
        group = "quoted" if found["quote"] else "bare"
        value = found[group] if found["quote"] else found[group].rstrip(".:)]}")
        if _is_secret(value, found):
            yield found.start(group), found.start(group) + len(value)
        # A value may hold another assignment. Most of a very long word is passed over, so that the search stays linear.
        position = found.end() if found["quote"] else max(found.end(), found.end(group) - 200)


def _is_given(value: str) -> bool:
    return len(value) > 2 and not is_placeholder(value)


def _is_secret(value: str, found: re.Match[str]) -> bool:
    """The less the setting says, the less like a word the value must be."""
    if len(value) < 4 or is_placeholder(value):
        return False
    text, link, is_quoted = found.string, found["link"], bool(found["quote"])
    before = text[max(0, found.start() - 60) : found.start("link")].rpartition("\n")[2]
    name = re.split(r"[^\w-]", before)[-1]
    end = found.end("quoted" if is_quoted else "bare")
    after = text[end : end + 1]
    if name and re.search(_ABOUT_A_SECRET, name.replace("-", "_")):
        return False
    is_variable = link == "=" and name.isupper() and is_secret_name(name) and after != ","
    is_drawn = is_unwordlike(value) and (is_variable or re.fullmatch(_DRAWN, value))
    if not is_quoted and re.search(_CODE, value) and not is_drawn:
        return False
    if is_variable:
        return bool(found["password"]) or (len(value) > 5 and not value.isdigit())
    is_said = not re.search("[:=>]", link)
    has_digit = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) and " " not in value
    if not found["password"]:
        is_any_key = found[0].lower().startswith("key")
        shortest = 16 if is_said or is_any_key else 8
        is_literal = is_quoted and has_digit and not is_any_key and len(value) > 15
        return len(value) >= shortest and (is_unwordlike(value) or is_literal)
    is_named_in_full = found["password"].lower().startswith(("passw", "passp"))
    if is_unwordlike(value) and len(value) > 5 and (has_digit or (is_named_in_full and not is_said)):
        return True
    if not is_named_in_full or re.search(r"(?i)pass|pw|\s", value):
        return has_digit and is_quoted and not is_said
    if is_said:
        return (name.startswith("--") and has_digit) or (is_quoted and name.isupper())
    is_whole_line = after in ("", "\n", "\r") and re.fullmatch(r"[\s>+-]*[\w.-]+", before) is not None
    is_setting = is_whole_line and link.strip() == link.rstrip() and bool(re.fullmatch(r"[a-z\d-]{6,}", value))
    return is_quoted or link == ">" or is_setting or (has_digit and len(value) > 6)


def secrets_in_answer(question: str, answer: str, *, may_be_a_label: bool = False) -> list[str]:
    """The parts of an answer that are secrets, if the question is about one or asks for a login."""
    found = _login_secrets(question, answer) + _named_secrets(question, answer)
    if not may_be_a_label and asks_for_a_secret(question):
        # A passphrase is a secret as a whole, also if one of its words could be a password by itself.
        found += [part for part in _wordlike_secrets(answer) if not found or " " in part]
    return list(dict.fromkeys(found))


def _wordlike_secrets(answer: str) -> list[str]:
    """What follows a lead-in such as "It's", unless that is a sentence. In one, each word with a digit in it."""
    rest = re.sub(_LEAD_IN, "", answer.strip()).rstrip(".").strip("\"'`")
    words = [word for word in _words_of(answer) if re.search(r"[A-Za-z]\d", word) and not re.search(_ADDRESS, word)]
    return [
        part for part in (words if re.search(_OF_A_SENTENCE, rest) else [rest]) if part and not is_placeholder(part)
    ]


def gives_a_secret(question: str, answer: str, *, was_offered: bool = False) -> bool:
    """Whether an answer may hold a secret, which in doubt it does. An offered option may have odd words."""
    if asks_for_a_secret(question) or _states_a_secret(answer):
        return True
    if _login_secrets(question, answer) or _wallet_words(answer):
        return True
    return not was_offered and any((*_named_secrets(question, answer), *map(_is_like_a_password, _words_of(answer))))


def _words_of(answer: str) -> list[str]:
    return [word.strip("\"'`()").rstrip(".,") for word in answer.split()]


def _is_like_a_password(word: str) -> bool:
    """Whether it has digits and letters, with both cases or a symbol, as the rules for passwords demand."""
    if not 7 < len(word) < 200 or not any(map(str.isdigit, word)):
        return False
    is_mixed = word not in (word.lower(), word.upper()) or any(symbol in word for symbol in "!#$%&*")
    return is_mixed and is_unwordlike(word) and not re.search(_ADDRESS, word) and not is_placeholder(word)


def _wallet_words(answer: str) -> list[str]:
    """Each run of twelve or more short words that is no sentence."""
    return [run.strip(" .") for run in re.findall(_WALLET_WORDS, answer)] if answer.count(" ") > 10 else []


def _login_secrets(question: str, answer: str) -> list[str]:
    found = list(filter(_is_like_a_password, _words_of(answer)))
    if "/" in answer or ":" in answer or "|" in answer:
        found += [word for word in re.findall(_NAME_AND_PASSWORD, answer) if not is_placeholder(word)]
    return found if found and re.search(_ASKS_FOR_A_LOGIN, question) else []


def _named_secrets(question: str, answer: str) -> list[str]:
    if not (_mentions_a_secret(question) and re.search(_SECRET_NOUN, question, re.IGNORECASE)):
        return []
    words = [word.strip("\"'`").rstrip(".,") for word in answer.split()]
    if len(words) == 1 and asks_for_a_secret(question) and not re.fullmatch(r"[A-Z][a-z]+|.{,3}", words[0]):
        return [word for word in words if not is_placeholder(word)]
    odd = [word for word in words if len(word) > 6 and is_unwordlike(word) and not is_placeholder(word)]
    return odd + _wallet_words(answer)


def asks_for_a_secret(question: str) -> bool:
    """Whether the answer would be a secret itself, and not a choice about one, such as where to store it."""
    if not _mentions_a_secret(question):
        return False
    parts = re.split(r"(?<=[.?!])\s|\n", question)
    return any(re.search(_ASKS_FOR_ONE, part) and not re.match(_ASKS_ABOUT_ONE, part) for part in parts)


def _states_a_secret(answer: str) -> bool:
    """Whether it says what a secret is, as "the password is swordfish" does."""
    return _mentions_a_secret(answer) and bool(re.search(_STATES_ONE, answer))


def _mentions_a_secret(text: str) -> bool:
    """A quick test, which spares a hook the compiling of the longer patterns."""
    lower = text.lower()
    return not text.isascii() or any(stem in lower for stem in _SECRET_STEMS)


def secrets_in_field(name: str, value: str, *, may_be_a_label: bool = True) -> list[str]:
    """The secrets in one entry of a map, whose key may be a setting's name or a question."""
    if " " in name or not name.isascii() or name.endswith(("?", ":")):
        return secrets_in_answer(name, value, may_be_a_label=may_be_a_label)
    if not re.search(f"{_NAME}$", name) or "\n" in value:
        return []
    line = f'{name}="{value}"'
    return [line[start:end] for start, end in named_spans(line)]
