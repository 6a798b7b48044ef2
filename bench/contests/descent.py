"""A million steps of gradient descent and of Adam. Numba is given the gradient, worked by hand."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax.numpy as jnp
import numba
import numpy as np

import downslope

from . import Call, Race, differs, steps

STEPS, START = 1_000_000, {"x": -1.2, "y": 1.0}
# Small enough that no run has settled, so that the end depends on every step.
RATE = 1e-6

Slopes = Callable[[float, float], tuple[float, float]]


def valley(x: float, y: float) -> tuple[float, float]:
    return 2 * (x - 1) - 400 * x * (y - x * x), 200 * (y - x * x)


def hills(x: float, y: float) -> tuple[float, float]:
    bump = 2 * math.exp(-x * x - y * y)
    return math.cos(x) * math.cos(y) + x * bump, y * bump - math.sin(x) * math.sin(y)


PROBLEMS: dict[str, tuple[str, Callable[[Any, Any], Any], Slopes]] = {
    "valley": (
        "(1 - x)^2 + 100(y - x^2)^2",
        lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
        valley,
    ),
    "hills": (
        "sin(x)*cos(y) - exp(-x^2 - y^2)",
        lambda x, y: jnp.sin(x) * jnp.cos(y) - jnp.exp(-(x**2) - y**2),
        hills,
    ),
}


def by_numba(method: str, by_hand: Slopes) -> Call:
    slopes = numba.njit(fastmath=True, inline="always")(by_hand)

    def gd(x: float, y: float) -> tuple[float, float]:
        for _ in range(STEPS):
            gx, gy = slopes(x, y)
            x, y = x - RATE * gx, y - RATE * gy
        return x, y

    def adam(x: float, y: float) -> tuple[float, float]:
        mx = my = sx = sy = 0.0
        fading_m = fading_s = 1.0
        for _ in range(STEPS):
            gx, gy = slopes(x, y)
            mx, my = 0.9 * mx + 0.1 * gx, 0.9 * my + 0.1 * gy
            sx, sy = 0.999 * sx + 0.001 * gx * gx, 0.999 * sy + 0.001 * gy * gy
            fading_m, fading_s = max(0.9 * fading_m, 1e-30), max(0.999 * fading_s, 1e-30)
            rate, scale = RATE / (1 - fading_m), 1 / (1 - fading_s)
            x -= rate * mx / (math.sqrt(sx * scale) + 1e-8)
            y -= rate * my / (math.sqrt(sy * scale) + 1e-8)
        return x, y

    run = numba.njit(fastmath=True, error_model="numpy")(gd if method == "gd" else adam)
    return partial(run, *START.values())


def by_jax(method: str, function: Callable[[Any, Any], Any]) -> Call:
    run = steps.scan(method, lambda w, _: function(*w), RATE, STEPS)
    start = jnp.array(list(START.values()))
    return lambda: np.asarray(run(start, None))


def ours(method: str, formula: str) -> list[float]:
    run = downslope.minimize(formula, start=START, method=method, rate=RATE, iterations=STEPS)
    return [run.point["x"], run.point["y"]]


def races() -> Iterator[Race]:
    for method in "gd", "adam":
        for name, (formula, function, slopes) in PROBLEMS.items():
            yield Race(
                f"{method}, {name}",
                partial(ours, method, formula),
                {
                    "jax": partial(by_jax, method, function),
                    "numba": partial(by_numba, method, slopes),
                },
                partial(differs, wanted=by_numba(method, slopes)(), tolerance=1e-5),
            )
