from pathlib import Path

import click

from askgate.cli.options import output_format
from askgate.support.text import tell


@click.command()
@output_format
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Check the agent, its login, the sandbox and each host's hooks.

    The exit code is 1 if the agent or its login is missing. The rest is advice.
    """
    from askgate.cli.envelope import print_envelope
    from askgate.harness.agents.claude.checks import Diagnosis, diagnose_agent, diagnose_login, diagnose_sandbox
    from askgate.sensor.install.checks import host_checks
    from askgate.sensor.install.installer import kept_secrets

    needed = [agent := diagnose_agent(), diagnose_login()]
    hosts = [Diagnosis(f"sensor in {host}", ok, detail, mend) for host, ok, detail, mend in host_checks(Path.cwd())]
    checks = [*needed, diagnose_sandbox(agent), *hosts]
    if kept := kept_secrets(Path.cwd()):
        checks.append(Diagnosis("decisions", False, *kept))
    for check in checks:
        mark = "✓" if check.ok else "✗" if check in needed else "!"
        tell(f"{mark} {check.name}: {check.detail}" + (f"\n    {check.mend}" if check.mend else ""))
    ok = all(check.ok for check in needed)
    if as_json:
        print_envelope("doctor", ok=ok, results=[check._asdict() for check in checks])
    context.exit(0 if ok else 1)
