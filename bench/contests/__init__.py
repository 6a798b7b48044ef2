"""Each module here has a function `races`. A peer's set-up is not timed unless the module says so."""

import ctypes
import itertools
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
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


@cache
def compiled(name: str, *libraries: str) -> ctypes.CDLL:
    """A peer that is written in C++."""
    BUILT.mkdir(parents=True, exist_ok=True)
    source, library = PEERS / f"{name}.cc", BUILT / f"{name}.so"
    if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
        flags = "-O3 -march=native -DNDEBUG -fno-math-errno -fPIC -shared -w -I/usr/include/eigen3"
        subprocess.run(["g++", *flags.split(), source, "-o", library, *libraries], check=True)
    return ctypes.CDLL(str(library))


def unseen(formula: str) -> str:
    """The same formula in a text that no cache has met, so that it is compiled again."""
    return formula + f"{next(_copies):b}".replace("0", " ").replace("1", "\t")


def differs(got: Any, wanted: Any, tolerance: float) -> str | None:
    return None if np.allclose(got, wanted, rtol=tolerance, atol=0) else "wrong"
