"""L-BFGS, until the gradient's root mean square is under 1e-6. The peers are given the gradient.

`pairs` is Rosenbrock's valley many times over. `chain` ties each variable to its neighbours.
"""

import ctypes
import subprocess
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import scipy.optimize

import downslope

from . import BUILT, PEERS, Array, Call, Race

SLOPE = 1e-6
Function = Callable[[Array], tuple[float, Array]]


def pairs(x: Array) -> tuple[float, Array]:
    a, b = np.split(x, 2)
    side, along = b - a * a, 1 - a
    return 100 * side @ side + along @ along, np.concatenate(
        [-400 * a * side - 2 * along, 200 * side]
    )


def chain(loads: Array, x: Array) -> tuple[float, Array]:
    stretch, cubes = np.diff(x), x * x * x
    gradient = 4 * cubes + 2 * x - loads - 200 * np.diff(stretch, prepend=0, append=0)
    return 100 * stretch @ stretch + (cubes + x - loads) @ x, gradient


@cache
def rust_peers() -> ctypes.CDLL:
    native = "build.rustflags=['-Ctarget-cpu=native']"
    build = [
        "cargo",
        "build",
        "--quiet",
        "--release",
        "--config",
        native,
        "--target-dir",
        str(BUILT),
    ]
    subprocess.run(build, cwd=PEERS, check=True)
    return ctypes.CDLL(str(BUILT / "release" / "libpeers.so"))


def in_rust(peer: str, start: Array, loads: Array | None) -> Call:
    solve, x = getattr(rust_peers(), peer), start.copy()
    pointers = (ctypes.c_void_p(None if a is None else a.ctypes.data) for a in (start, loads, x))
    arguments = (*pointers, ctypes.c_size_t(x.size), ctypes.c_double(SLOPE * x.size**0.5))
    solve.restype = None
    return lambda: solve(*arguments) or x


def by_scipy(function: Function, start: Array) -> Call:
    options = {"gtol": SLOPE, "ftol": 0, "maxcor": 7}
    solve = partial(scipy.optimize.minimize, jac=True, method="L-BFGS-B", options=options)
    return lambda: solve(function, start).x


def fault(function: Function, answer: Any) -> str | None:
    if isinstance(answer, downslope.Minimum):
        point = answer.point
        order = sorted(point, key=lambda name: (name[0], int(name[2:-1])))
        answer = np.array([point[name] for name in order])
    slope = np.sqrt(np.mean(function(answer)[1] ** 2))
    return None if slope <= SLOPE else f"stopped at a slope of {slope:.0e}"


def race(name: str, size: int) -> Race:
    function: Function
    if name == "pairs":
        formula = f"sum(i = 1..{size // 2}, 100(b[i] - a[i]^2)^2 + (1 - a[i])^2)"
        function, loads, named = pairs, None, {"a": -1.2, "b": 1.0}
    else:
        formula = f"""sum(i = 1..{size - 1}, 100(x[i + 1] - x[i])^2)
            + sum(i = 1..{size}, x[i]^4 + x[i]^2 - x[i]*sin(i))""".replace("\n", "")
        loads = np.sin(np.arange(1.0, size + 1))
        function, named = partial(chain, loads), {"x": 1.0}
    start = np.repeat(list(named.values()), size // len(named))
    return Race(
        f"L-BFGS, {name} of {size:,}",
        partial(
            downslope.minimize, formula, start=named, method="lbfgs", tolerance=SLOPE * size**0.5
        ),
        {
            "scipy": partial(by_scipy, function, start),
            "argmin": partial(in_rust, "by_argmin", start, loads),
            "basin": partial(in_rust, "by_basin", start, loads),
        },
        partial(fault, function),
    )


def races() -> Iterator[Race]:
    return (race(name, size) for name in ("pairs", "chain") for size in (10, 1000, 100_000))
