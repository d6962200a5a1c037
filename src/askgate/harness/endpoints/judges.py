"""The model that judges a run, and plays its mocks."""

import os

from askgate.harness.spec import RunSpec
from askgate.llm.model import Model

JUDGE_KEY = "ASKGATE_JUDGE_API_KEY"


def judge_of(spec: RunSpec) -> Model:
    return Model(spec.judge_model, spec.judge_url, os.environ.get(JUDGE_KEY))
