import numpy as np
import pytest
from hypothesis import settings

import modavg

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _names_for_examples(doctest_namespace):
    doctest_namespace.update({name: getattr(modavg, name) for name in modavg.__all__}, np=np)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
