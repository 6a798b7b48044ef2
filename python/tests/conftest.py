import signal
from typing import Any

import numpy as np
import pytest


@pytest.fixture(autouse=True, scope="session")
def ctrl_c() -> None:
    """A shell starts its background jobs deaf to Ctrl-C, which some tests need."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def decay() -> dict[str, Any]:
    """Noisy samples of 3 exp(-0.7 x) + 1."""
    x = np.linspace(0, 5, 60)
    return {"x": x, "y": 3 * np.exp(-0.7 * x) + 1 + np.random.default_rng(1).normal(0, 0.01, 60)}
