"""`askgate clarify-witness`: what hosts run before and after their question tool. People never type it."""

from askgate.cli.hook_entry import STDOUT, never_blocking, parse_flags, projects_around, read_payload, say
from askgate.errors import UsageError
from askgate.sensor import hosts

_USAGE = "Usage: askgate clarify-witness --hook HOST --when before|after [--cwd DIR] < PAYLOAD"


def main(arguments: list[str]) -> int:
    return never_blocking("clarify-witness", _run, arguments)


def _run(arguments: list[str]) -> int:
    flags = parse_flags(arguments, ("--hook", "--when", "--cwd", "--from"), ("--help",))
    if "--help" in flags:
        say(STDOUT, _USAGE)
        return 0
    if "--hook" not in flags or flags.get("--when") not in ("before", "after"):
        raise UsageError("--hook and --when are needed", _USAGE)
    host = hosts.named(flags["--hook"])
    payload = read_payload()
    if payload is None:
        raise UsageError(f"{host.title} sent no readable payload, so the question was not recorded", _USAGE)
    projects = projects_around([*host.folders(payload), flags.get("--cwd", "")])
    if not projects or not host.witnesses or payload.get("tool_name") != host.question_tool:
        return 0

    from askgate.sensor.ledger.witness import Witness

    witness = Witness(projects[0], host.session_id(payload), host.call_id(payload), host.question_tool)
    answers = host.answers(payload) if flags["--when"] == "after" else {}
    for question in host.questions(payload):
        if answers.get(question, "").strip():
            witness.answered(question, answers[question])
        else:
            witness.asked(question)
    return 0
