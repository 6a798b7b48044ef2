"""Each module here has a function `races`. A peer's set-up is not timed unless the module says so."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Call = Callable[[], Any]

ROOT = Path(__file__).parents[2]
PEERS = ROOT / "bench" / "peers"
BUILT = ROOT / "target" / "peers"

_copies = itertools.count()


@dataclass
class Race:
    name: str
    ours: Call
    # Each sets its peer up, and returns the call to time.
    peers: Mapping[str, Callable[[], Call]]
    # What is wrong with an answer; nothing if it is right.
    fault: Callable[[Any], str | None]


def unseen(formula: str) -> str:
    """The same formula in a text that no cache has met, so that it is compiled again."""
    return formula + f"{next(_copies):b}".replace("0", " ").replace("1", "\t")


def differs(got: Any, wanted: Any, tolerance: float) -> str | None:
    return None if np.allclose(got, wanted, rtol=tolerance, atol=0) else "wrong"
