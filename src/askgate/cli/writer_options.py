"""The flags of the commands that have a model write: which skill, and which model."""

import click

from askgate.cli.options import F, gathered
from askgate.llm.model import Model, check_url, model_for

_STRONGEST = "opus"


def skill_option(function: F) -> F:
    """Gives the command `skill_name`, for `choose_skill`."""
    return click.option("--skill", "skill_name", metavar="NAME", help="Which skill, of a plugin's several.")(function)


def writer_options(function: F) -> F:
    """Gives the command `writer`, a `Model`."""
    return gathered(
        "writer",
        _writer,
        click.Option(["--writer-model"], metavar="MODEL", help="The model that writes. Default: Opus."),
        click.Option(["--writer-url"], metavar="URL", help="An OpenAI-compatible endpoint for that model."),
    )(function)


def _writer(writer_model: str | None, writer_url: str | None) -> Model:
    check_url("--writer-url", writer_url)
    return model_for("writer", writer_model, writer_url).or_default(_STRONGEST)
