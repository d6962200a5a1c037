"""From a conversation that went wrong to a case that fails on it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from askgate.errors import ModelError, UsageError
from askgate.gates.labels import InvalidReply
from askgate.harness.authoring.drafting import Drafter, texts_of
from askgate.harness.authoring.drafts import Draft, user_of
from askgate.harness.authoring.sketches import CorrectionSketch, correction_prompt, read_reply
from askgate.harness.cases.from_transcript import UserSide
from askgate.harness.cases.scenario import Scenario, as_checks
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.events import Event
from askgate.harness.inputs import Project
from askgate.harness.plugins import Skill, skills_at
from askgate.harness.runs.conversation import conversation_text
from askgate.harness.runs.git import git
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.transcript_events import transcript_events
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.llm.model import Model
from askgate.support.json_text import map_strings
from askgate.support.text import one_line
from askgate.transcripts.entries import ToolRejection, TranscriptEntry, UserMessage
from askgate.transcripts.files import Conversation

_CONVERSATION_CHARS = 150_000
_SKILL_HOMES = (".claude/skills", ".agents/skills", "skills")


class Mistake(NamedTuple):
    """A conversation up to where the user corrected the agent, and what they then said."""

    before: Conversation
    correction: str

    @classmethod
    def at(cls, conversation: Conversation, line: int) -> "Mistake":
        (transcript, entries), *subagents = conversation
        position = next((n for n, entry in enumerate(entries) if entry.line == line and _said_in(entry)), None)
        if position is None:
            raise UsageError(f"the user says nothing at line {line}", "`askgate audit` lists the corrections.")
        if not any(map(_said_in, entries[:position])):
            raise UsageError(f"line {line} is the first request", "Name the line at which you corrected the agent.")
        said = entries[position]
        earlier = [(part, [entry for entry in own if entry.time <= said.time]) for part, own in subagents]
        return cls([(transcript, entries[:position]), *earlier], _said_in(said))


def skill_used_in(dialogue: UserSide) -> Skill | None:
    """The skill that was last loaded, from the project, the current folder or the home folder."""
    if not dialogue.skills:
        return None
    name, tops = dialogue.skills[-1].rpartition(":")[2], (Path(dialogue.folder), Path.cwd(), Path.home())
    for place in (*(top / home for top in tops for home in _SKILL_HOMES), Path.cwd()):
        for skill in skills_at(place.resolve()):
            if name in (skill.name, skill.folder.name):
                return skill
    message = f"the conversation used the skill {one_line(name)}, which is not in the project or your home folder"
    raise UsageError(message, "Name its folder: askgate draft SKILL --from-transcript FILE")


def draft_from(
    mistake: Mistake,
    dialogue: UserSide,
    clean: Callable[[str], str],
    subject: tuple[Path, Skill] | None,
    drafter: Drafter,
    judge: Model,
) -> Draft:
    """The case, which is set aside unless its check fails on the conversation. No model sees what `clean` removes."""
    log = msgspec.convert(map_strings(msgspec.to_builtins(transcript_events(mistake.before)), clean), list[Event])
    requests = dict(enumerate(map(clean, dialogue.messages), 1))
    project = _project_of(dialogue.folder, mistake.before[0][1])
    # Claude Code would load the commit's own copy of the skill, which no edit reaches.
    has_old_copy = bool(project and subject and subject[1].folder.is_relative_to(Path(project.source, ".claude")))

    def read(reply: str) -> Draft:
        sketch = read_reply(reply, CorrectionSketch)
        if sketch.request not in requests:
            raise InvalidReply(f"there is no request {sketch.request}")
        spec = RunSpec(
            name=sketch.name,
            prompt=requests[sketch.request],
            agent=dialogue.host,
            plugins=[str(subject[0])] if subject else [],
            project=project,
            project_guides=not (has_old_copy and dialogue.host == CLAUDE),
            user=user_of(sketch.persona, sketch.facts),
        )
        scenario = Scenario(spec=spec, checks=as_checks([Assertion("expectation", sketch.check)]), tags=["correction"])
        return drafter.accepted([Draft(scenario, sketch.purpose, [] if project else sketch.files)])[0]

    material = {
        "skill": texts_of(subject[1]) if subject else None,
        "requests": {str(number): text for number, text in requests.items()},
        "conversation": conversation_text(log, "work", _CONVERSATION_CHARS),
        "correction": clean(mistake.correction),
        "has_project": project is not None,
    }
    draft = drafter.ask(correction_prompt(material), read)
    drafter.budget_left()
    files = draft.scenario.judges_skill_files
    findings = check_assertions(
        draft.scenario.assertions, Evidence(events=log), LogSummary(log).result(None), judge=judge, skill_files=files
    )
    drafter.account.spent += findings.spent
    (found,) = findings.assertions
    if found.outcome == "not checked":
        raise ModelError(f"cannot try the check on the conversation: {found.evidence}")
    if found.outcome == "passed":
        return draft.found("set aside", f"Its check passes on the conversation that went wrong: {found.evidence}")
    notes = [f'The user had to say: "{one_line(clean(mistake.correction), 300)}"']
    notes += [f"Its check fails on that conversation: {found.evidence}"]
    notes += ["`ref` is the last commit before the conversation. What was not committed is missing."] * bool(project)
    if not draft.scenario.spec.project_guides:
        notes.append("`project_guides: false` keeps out that commit's copy of the skill, and its CLAUDE.md too.")
    return draft.found("proved", *notes)


def _said_in(entry: TranscriptEntry) -> str:
    if entry.from_subagent:
        return ""
    if isinstance(entry, UserMessage) and entry.typed:
        return entry.text
    return entry.instructions if isinstance(entry, ToolRejection) else ""


def _project_of(folder: str, entries: Sequence[TranscriptEntry]) -> Project | None:
    """The repository in which the conversation took place, at the commit from which it began."""
    began = next(filter(None, (entry.time for entry in entries)), None)
    if began and os.path.isabs(folder) and os.path.isdir(folder) and not Path.home().is_relative_to(folder):
        with suppress(UsageError):
            if commit := git(Path(folder), "rev-list", "-1", "--first-parent", f"--before={began}", "HEAD"):
                return Project(os.path.realpath(folder), commit)
    return None
