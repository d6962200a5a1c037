"""The fuzz targets keep working without atheris: on their samples, and on a few seeded mutations."""

from random import Random

import pytest

from fuzz.mutation import mutate_value
from fuzz.samples import SAMPLES
from fuzz.targets import TARGETS


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_reader_takes_or_refuses_mutated_samples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dice, samples = Random(0), SAMPLES[name]()
    mutants = [mutate_value(dice.choice(samples), dice) for _ in range(60)]
    assert len(set(mutants) - set(samples)) > 30
    for data in samples + mutants:
        TARGETS[name](data)
