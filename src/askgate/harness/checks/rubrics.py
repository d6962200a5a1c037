"""The rubric of `semantic_matches`. Its judgements are kept under digests of it, the conversation and the files."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from askgate.gates.types import Json, QuestionGate
from askgate.harness import events
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judge import Judgement, judge_claims, judgements_in
from askgate.harness.checks.kinds import NotChecked
from askgate.harness.checks.matching import FilePath, check_path, listed
from askgate.harness.checks.run_view import RunView, transcript_of
from askgate.harness.checks.workspace_files import plain_text_of
from askgate.harness.runs.conversation import conversation_text
from askgate.support.json_text import json_line, map_strings
from askgate.support.text import count

Claim = Annotated[str, Meta(min_length=1)]

_MOST_FILE_CHARS = 400_000


class Rubric(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    rubric: Claim | Annotated[list[Claim], Meta(min_length=1)]
    min_pass: Annotated[int, Meta(ge=1)] | Literal["all"] = "all"
    judge_model: str | None = None
    files: FilePath | list[FilePath] = []

    def __post_init__(self) -> None:
        if self.needed > len(self.claims):
            raise ValueError(f"`min_pass` is {self.needed}, but the rubric has {count(len(self.claims), 'claim')}")
        for path in listed(self.files):
            check_path(path)

    @property
    def claims(self) -> list[str]:
        return listed(self.rubric)

    @property
    def needed(self) -> int:
        return len(self.claims) if self.min_pass == "all" else self.min_pass


def judgements_on(rubric: Rubric, paths: list[str], run: RunView) -> list[Judgement]:
    """A judgement for each claim. `paths` are the files that the rubric names."""
    evidence, asked = run.evidence, _digest(json_line([rubric.claims, rubric.judge_model]))
    digests = _file_digests(evidence)
    key = "-".join([asked, _conversation_digest(evidence), *(digests[path] for path in paths)])
    if key not in evidence.judgements and run.judge:
        given = judge_claims(run, rubric.claims, _material(run, paths), rubric.judge_model)
        evidence.judgements[key] = msgspec.to_builtins(given)
    # In a cassette of version 1, the judge saw only what the agent said.
    old_key = None if paths else f"{asked}-{_digest(_portable(transcript_of(evidence), evidence))}"
    stored = evidence.judgements.get(key) or (old_key and evidence.judgements.get(old_key))
    if judgements := judgements_in(stored, rubric.claims):
        return judgements
    raise NotChecked("no model has judged this rubric on this very material; that takes a finished `run` or `record`")


def carry_judgements(judged: Evidence, rewritten: Evidence) -> dict[str, Any]:
    """The judgements of `judged`, keyed to hold for the same run after a rewrite such as redaction."""
    if not judged.judgements:
        return {}
    new = {_conversation_digest(judged): _conversation_digest(rewritten)}
    old_files, new_files = _file_digests(judged), _file_digests(rewritten)
    for before, after in zip(judged.artifacts, rewritten.artifacts, strict=True):
        new[old_files[before.path]] = new_files[after.path]
    return {"-".join(new.get(part, part) for part in key.split("-")): kept for key, kept in judged.judgements.items()}


def _keyed_parts(evidence: Evidence) -> Iterator[Json]:
    """What a judgement's key is a digest of. Cassettes hold such keys, so this shape is fixed."""
    replies = (event.reply for event in evidence.events if isinstance(event, events.GateAnswered))
    answers = {reply["id"]: reply.get("answers") or {} for reply in replies}
    for event in evidence.events:
        match event:
            case events.UserSaid():
                yield {"user": event.text}
            case events.AgentSaid(parent=None):
                yield {"agent": event.text}
            case events.GateOpened() if isinstance(gate := event.gate, QuestionGate):
                given = answers.get(gate.id, {})
                for question in gate.questions:
                    yield {"question": question.text, "options": question.labels, "answer": given.get(question.text)}


def _material(run: RunView, paths: list[str]) -> Json:
    """What the judge reads. It gets the files whole or not at all, as a claim can be about what they lack."""
    files: dict[str, str] = {}
    length = 0
    for path in paths:
        files[path] = plain_text_of(run, path)
        if (length := length + len(files[path])) > _MOST_FILE_CHARS:
            raise NotChecked(f"the judge reads at most {_MOST_FILE_CHARS:,} characters of files; name fewer")
    transcript = conversation_text(run.evidence.events, "dialogue")
    material: Json = _portable({"transcript": transcript, "files": files}, run.evidence)
    return material


def _conversation_digest(evidence: Evidence) -> str:
    return _digest(json_line(_portable(list(_keyed_parts(evidence)), evidence)))


def _file_digests(evidence: Evidence) -> dict[str, str]:
    """Each file's digest. It leaves out the workspace's path where the text is kept, so a rerun's is the same."""
    digests = {path: sha256[:12] for path, sha256 in (evidence.files or {}).items()}
    for artifact in evidence.artifacts:
        digests[artifact.path] = _digest(_portable(artifact.body, evidence)) if artifact.body else artifact.sha256[:12]
    return digests


def _portable(value: Any, evidence: Evidence) -> Any:
    """The value without the workspace's path, which differs in each run and must not change a digest."""
    workspace = next((event.workspace for event in evidence.events if isinstance(event, events.RunStarted)), "")
    return map_strings(value, lambda text: text.replace(workspace, "<workspace>")) if workspace else value


def _digest(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
