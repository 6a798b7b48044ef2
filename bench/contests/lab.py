"""Shared parameters, the bootstrap and profiles. Ceres' time includes building its problem."""

import ctypes
from collections.abc import Iterator
from functools import partial

import lmfit
import numpy as np
import scipy.optimize

import downslope

from . import Array, Call, Race, compiled, differs

ROWS = 12
# The formula, and each start, those that are not shared first.
SHARED = [
    ("y ~ v[g]*x/(k + x)", {"v": 1.0, "k": 1.0}),
    ("y ~ a[g]*exp(-x/t[g]) + c", {"a": 1.0, "t": 2.0, "c": 0.0}),
]
DECAY = "y ~ a*exp(-x/t) + c"
REFITS = 10_000


def by_ceres(model: int, data: dict[str, Array], threads: int, tolerance: float = 1e-6) -> Call:
    """The default tolerance is Ceres' own."""
    solve = compiled("shared", "-lceres", "-lglog").fit_shared
    solve.restype = ctypes.c_double
    groups, (*own, shared) = data["x"].size // ROWS, SHARED[model][1].values()
    start = np.append(np.tile(own, groups), shared)

    def call() -> float:
        arrays = start.copy(), data["x"], data["y"]
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in arrays)
        return float(solve(model, *pointers, groups, ROWS, threads, ctypes.c_double(tolerance)))

    return call


def shared(model: int, groups: int, started: bool) -> Race:
    random, (formula, start) = np.random.default_rng(0), SHARED[model]
    g, x = np.repeat(np.arange(groups), ROWS), np.tile(np.linspace(0.2, 10, ROWS), groups)
    size, scale = random.uniform(0.5, 2, groups)[g], random.uniform(1, 4, groups)[g]
    curve = size * x / (2 + x) if model == 0 else size * np.exp(-x / scale) + 0.2
    data = {"g": g, "x": x, "y": curve + random.normal(0, 0.02, x.size)}
    least = by_ceres(model, data, 1, 1e-15)()
    return Race(
        f"{formula[4:]}, {groups:,} groups" + ("" if started else ", ours with no start"),
        lambda: downslope.fit(formula, data, start=start if started else None).rss,
        {f"ceres on {threads}": partial(by_ceres, model, data, threads) for threads in (1, 2)},
        lambda rss: differs(rss, least, 2e-6),
    )


def decay(x: Array, a: float, t: float, c: float) -> Array:
    return a * np.exp(-x / t) + c


def by_resampling(x: Array, y: Array) -> Call:
    best = scipy.optimize.curve_fit(decay, x, y, [3, 2, 1])[0]
    curve = decay(x, *best)

    def call() -> Array:
        draws = np.random.default_rng(0).choice(y - curve, (REFITS, x.size))
        refits = [scipy.optimize.curve_fit(decay, x, curve + draw, best)[0] for draw in draws]
        return np.asarray(np.percentile(refits, [2.5, 97.5], axis=0).T)

    return call


def by_lmfit(x: Array, y: Array) -> Call:
    result = lmfit.Model(decay).fit(y, x=x, a=3, t=2, c=1)
    return lambda: [
        [low[1], high[1]] for low, _, high in result.conf_interval(sigmas=[0.95]).values()
    ]


def intervals() -> Iterator[Race]:
    x = np.linspace(0, 10, 100)
    y = decay(x, 3, 2, 1) + np.random.default_rng(0).normal(0, 0.05, x.size)
    fit = partial(downslope.fit, DECAY, {"x": x, "y": y}, start={"a": 3, "t": 2, "c": 1})
    wanted = by_lmfit(x, y)()
    yield Race(
        f"{REFITS:,} bootstrap refits",
        lambda: list(fit(bootstrap=REFITS).intervals.values()),
        {"scipy": partial(by_resampling, x, y)},
        lambda ends: differs(ends, wanted, 3e-3),
    )
    yield Race(
        "profiles of three parameters",
        lambda: list(fit(profile=True).intervals.values()),
        {"lmfit": partial(by_lmfit, x, y)},
        lambda ends: differs(ends, wanted, 1e-4),
    )


def races() -> Iterator[Race]:
    for model in range(len(SHARED)):
        yield from (shared(model, groups, True) for groups in (1000, 10_000))
        yield shared(model, 1000, False)
    yield from intervals()
