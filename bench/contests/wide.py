"""A fit of 40 parameters: 13 Gaussian peaks on a level. The peers are given the Jacobian."""

import ctypes
from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.optimize

import downslope

from . import Array, Call, Race, compiled, differs

PEAKS = 13
NAMES = [f"{letter}{peak}" for peak in range(PEAKS) for letter in "ams"] + ["c"]
FORMULA = "y ~ c + " + " + ".join(f"a{k}*exp(-((x - m{k})/s{k})^2)" for k in range(PEAKS))


def model(x: Array, *p: float) -> Array:
    a, m, s = np.reshape(p[:-1], (PEAKS, 3)).T
    return np.asarray(a @ np.exp(-(((x - m[:, None]) / s[:, None]) ** 2)) + p[-1])


def jacobian(x: Array, *p: float) -> Array:
    rows = np.ones((len(p), x.size))
    a, m, s = np.reshape(p[:-1], (PEAKS, 3)).T[:, :, None]
    z = (x - m) / s
    rows[0:-1:3] = np.exp(-z * z)
    rows[1:-1:3] = rows[0:-1:3] * z * (2 * a / s)
    rows[2:-1:3] = rows[1:-1:3] * z
    return rows


def by_ceres(x: Array, y: Array, start: Array) -> Call:
    solve = compiled("peaks").fit_peaks

    def call() -> Array:
        p = start.copy()
        solve(*(ctypes.c_void_p(a.ctypes.data) for a in (p, x, y)), x.size)
        return p

    return call


def by_scipy(x: Array, y: Array, start: Array) -> Call:
    return lambda: scipy.optimize.curve_fit(model, x, y, start, jac=jacobian, col_deriv=True)[0]


def race(rows: int) -> Race:
    random = np.random.default_rng(0)
    peaks = [random.uniform(1, 3, PEAKS), np.arange(PEAKS) + 0.5, random.uniform(0.25, 0.4, PEAKS)]
    truth, x = np.append(np.column_stack(peaks), 0.5), np.linspace(0, PEAKS, rows)
    y = model(x, *truth) + random.normal(0, 0.05, rows)
    start = truth + random.uniform(-0.08, 0.08, truth.size)
    named = dict(zip(NAMES, start.tolist(), strict=True))

    def rss(p: Array) -> float:
        return float(np.sum((model(x, *p) - y) ** 2))

    least = rss(by_scipy(x, y, truth)())
    return Race(
        f"40 parameters, {rows:,} rows",
        lambda: list(map(downslope.fit(FORMULA, {"x": x, "y": y}, start=named).params.get, NAMES)),
        {"scipy": partial(by_scipy, x, y, start), "ceres": partial(by_ceres, x, y, start)},
        lambda p: differs(rss(p), least, 1e-6),
    )


def races() -> Iterator[Race]:
    return map(race, (1000, 100_000))
