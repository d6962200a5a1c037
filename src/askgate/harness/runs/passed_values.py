"""The secrets that a run was given, and keeping them out of what it stores and prints."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from askgate.gates.describe import describe_answer
from askgate.gates.types import Answer, ElicitAnswer, Gate, QuestionAnswer
from askgate.gates.wire import GateJson, ReplyJson
from askgate.harness.runs.fingerprints import files_left
from askgate.harness.runs.folder import RunFolder
from askgate.harness.sandbox.variables import passed_variables
from askgate.harness.spec import RunSpec
from askgate.support.files import MIB
from askgate.support.named_secrets import is_placeholder, is_secret_name, secrets_in_answer
from askgate.support.posix import read_regular
from askgate.support.redaction import Redactor, declare, holds_a_secret, secrets_in_data, values_in_secrets_file

T = TypeVar("T")

_REDACTED_FILES = "redacted-files.json"
_EVENTS_AT_ONCE = 50  # A long log is never in memory whole.


def secret_settings(spec: RunSpec) -> dict[str, str]:
    """The variables of `env` whose name or value shows a secret."""
    return {
        name: value
        for name, value in spec.env.items()
        if (is_secret_name(name) and value and not is_placeholder(value)) or holds_a_secret(value)
    }


def with_secrets_by_name(spec: RunSpec) -> RunSpec:
    """The spec with those variables moved to `pass_env`, which stores no value."""
    secret = secret_settings(spec)
    plain = {name: value for name, value in spec.env.items() if name not in secret}
    return msgspec.structs.replace(spec, env=plain, pass_env=[*spec.pass_env, *secret])


def given_secrets(spec: RunSpec) -> list[str]:
    """The values of `pass_env` and of secret variables, and the passwords with which rules answer."""
    pairs = [(rule.pin.question if rule.pin else rule.when_question, rule.answer) for rule in spec.rules]
    answers = [secret for asked, answer in pairs if asked and answer for secret in secrets_in_answer(asked, answer)]
    return [*passed_variables(spec).values(), *secret_settings(spec).values(), *answers]


def secrets_in_files(folder: RunFolder, spec: RunSpec) -> list[str]:
    """The values in the files of secrets that the run was given."""
    files = [folder.workspace / path for path in folder.read_inputs()]
    files += (file for given in (*spec.plugins, *spec.add_dirs) for file in Path(given).glob("*"))
    return [value for file in files for value in values_in_secrets_file(file)]


def describe_without_secrets(gate: Gate, answer: Answer) -> str:
    """The answer in a line, with a marker for a password that it gives. An option that was offered is none."""
    given: object = answer.content if isinstance(answer, ElicitAnswer) else None
    if isinstance(answer, QuestionAnswer):
        given = {question: {"text": text} for question, text in answer.joined().items()}
    secrets = [secret for secret in secrets_in_data(given) if secret not in str(gate)]
    return Redactor(secrets=secrets, shapes=False).redact(describe_answer(answer))


class PassedValues:
    """The values of `pass_env`, of secret variables, and of the files of secrets that a run can read."""

    def __init__(self, folder: RunFolder, spec: RunSpec) -> None:
        self._folder, self._spec = folder, spec
        self._redactor = Redactor(shapes=False)
        self._add(given_secrets(spec))

    def write_spec(self) -> None:
        stored = self.hidden_in(with_secrets_by_name(self._spec))
        self._folder.write(self._folder.spec, stored, original=self._spec)

    def read_secrets_files(self) -> None:
        """Adds the values in the files of secrets, once the workspace is ready."""
        self._add(secrets_in_files(self._folder, self._spec))

    def take_answers(self, asked: GateJson, reply: ReplyJson) -> None:
        """A password that is given as an answer is one of the run's secrets. An option that was offered is none."""
        offered = str(asked)
        as_own_words = {question: {"text": answer} for question, answer in reply.get("answers", {}).items()}
        self._add(secret for secret in secrets_in_data([reply, as_own_words]) if secret not in offered)

    def hidden_in(self, data: T) -> T:
        """A copy with each value redacted as in a cassette, or `data` itself if it holds none."""
        if not self._redactor.knows_a_value:
            return data
        plain = msgspec.to_builtins(data)
        if msgspec.json.encode(hidden := self._redactor.redact_data(plain)) == msgspec.json.encode(plain):
            return data
        try:
            return msgspec.convert(hidden, type(data))
        except msgspec.ValidationError:  # A value is one of the format's own words, and so no secret.
            return data

    def declare_those_shown(self) -> None:
        """Declares the log's secrets.

        A judge or a report gets only parts of it, in which nothing may show one to be such.
        """
        log = self._folder.events()
        while events := list(islice(log, _EVENTS_AT_ONCE)):
            declare(secrets_in_data(msgspec.to_builtins(events)))

    def prepare_reports(self) -> None:
        """Keeps a redacted copy of each made file that holds a value, since a later report cannot know them."""
        folder = self._folder
        if not folder.inputs.exists():
            return
        before, copies = folder.read_inputs(), {}
        for path, digest in files_left(folder).items() if self._redactor.knows_a_value else ():
            with suppress(OSError):
                data = b"" if digest == before.get(path) else read_regular(str(folder.workspace / path), MIB // 4)
                text = "" if b"\0" in data else data.decode(errors="replace")
                if (copy := self.hidden_in([path, text])) != [path, text]:
                    copies[path] = copy
        folder.write(folder.agent_dir / _REDACTED_FILES, copies)

    def _add(self, values: Iterable[str]) -> None:
        # A path is no secret, and readers of the run need the ones that lead to its files.
        paths = str(self._folder.path)
        secrets = [value for value in values if value not in paths and not (value[0] == "/" and os.path.exists(value))]
        self._folder.secrets += secrets
        self._redactor.add(secrets)
        declare(secrets)


def redacted_files(folder: RunFolder) -> dict[str, tuple[str, str]] | None:
    """By path, the name and text to show for each made file that holds one of the run's secrets.

    None if any file may hold one: the run was cut short, or is an earlier askgate's, and its variables are not set.
    """
    if (file := folder.agent_dir / _REDACTED_FILES).exists():
        return folder.read(file, dict[str, tuple[str, str]])
    if not folder.spec.exists():
        return {}
    spec = folder.read_spec()
    declare([*given_secrets(spec), *secrets_in_files(folder, spec)])
    return {} if all(name in os.environ for name in spec.pass_env) else None
