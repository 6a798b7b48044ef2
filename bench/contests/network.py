"""3,000 steps of Adam on the example's network of six hidden units, on all rows and in batches."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import downslope

from . import ROOT, Call, Race, differs, steps

STEPS, RATE, UNITS = 3000, 0.02, 6
FORMULA = f"""hidden(j) = tanh(wu[j]*u + wv[j]*v + bias[j]);
    score = sum(j = 1..{UNITS}, out[j]*hidden(j)) + offset;
    mean(softplus(score) - side*score)"""
NAMES = [f"{kind}[{j + 1}]" for kind in ("wu", "wv", "bias", "out") for j in range(UNITS)] + [
    "offset"
]
START = np.random.default_rng(0).uniform(-1, 1, len(NAMES))
POINTS = np.loadtxt(
    ROOT / "crates/downslope/examples/crescents.csv", delimiter=",", skiprows=1
).T.copy()


def loss(w: Any, points: Any) -> Any:
    (u, v, side), (wu, wv, bias, out) = points, w[:-1].reshape(4, UNITS, 1)
    score = (out * jnp.tanh(wu * u + wv * v + bias)).sum(0) + w[-1]
    return jnp.mean(jax.nn.softplus(score) - side * score)


def by_jax(batch: int | None) -> Call:
    start, points, batches = jnp.array(START), jnp.array(POINTS), None
    if batch:
        random, rows = np.random.default_rng(0), POINTS.shape[1]
        order = np.concatenate([random.permutation(rows) for _ in range(STEPS * batch // rows + 1)])
        batches = points[:, order[: STEPS * batch].reshape(STEPS, batch)].swapaxes(0, 1)
    run = steps.scan("adam", lambda w, rows: loss(w, points if rows is None else rows), RATE, STEPS)
    return lambda: np.asarray(run(start, batches))


def ours(batch: int | None) -> Any:
    data = dict(zip(("u", "v", "side"), POINTS, strict=True))
    start = dict(zip(NAMES, START.tolist(), strict=True))
    run = downslope.minimize(
        FORMULA, data, start=start, method="adam", rate=RATE, iterations=STEPS, batch=batch
    )
    return np.array([run.point[name] for name in NAMES])


def races() -> Iterator[Race]:
    trained = loss(by_jax(None)(), POINTS)
    yield Race(
        "network, all 200 rows",
        partial(ours, None),
        {"jax": partial(by_jax, None)},
        lambda w: differs(loss(w, POINTS), trained, 1e-2),
    )
    # The two draw different batches, so each need only remove nearly as much of the loss.
    enough = trained + 0.05 * (loss(START, POINTS) - trained)
    yield Race(
        "network, batches of 32",
        partial(ours, 32),
        {"jax": partial(by_jax, 32)},
        lambda w: None if loss(w, POINTS) < enough else "not trained",
    )
