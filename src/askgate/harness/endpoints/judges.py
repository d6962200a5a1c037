"""The model that judges a run, and plays its mocks."""

import os

from askgate.harness.endpoints.model_call import Model
from askgate.harness.spec import RunSpec

JUDGE_KEY = "ASKGATE_JUDGE_API_KEY"


def judge_of(spec: RunSpec) -> Model:
    return Model(spec.judge_model, spec.judge_url, os.environ.get(JUDGE_KEY))
