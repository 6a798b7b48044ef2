"""A set of small problems, each from its text to its minimum, so compiling is timed for everyone.

The file is a JSON list of {"formula", "start": {name: number}, "minima": [known values]}, such as
the 35 problems of Moré, Garbow and Hillstrom. Its formulas are run as Python, so trust it first.
"""

import json
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import casadi
import numpy as np
import scipy.optimize

import downslope

from . import Call, Race, unseen

Case = dict[str, Any]


def function_of(case: Case, library: Any) -> Any:
    scope = {
        name: getattr(library, name) for name in ["exp", "log", "sqrt", "sin", "cos", "atan", "pi"]
    }
    text = f"lambda {', '.join(case['start'])}: {case['formula'].replace('^', '**')}"
    return eval(text, {**scope, "abs": library.fabs})


def ours(case: Case) -> Any:
    point = downslope.minimize(unseen(case["formula"]), start=case["start"]).point
    return [point[name] for name in case["start"]]


def by_scipy(case: Case) -> Any:
    function = function_of(case, math)

    def value(x: Any) -> float:
        try:
            return float(function(*x.tolist()))
        except (ArithmeticError, ValueError, TypeError):
            return math.inf

    return scipy.optimize.minimize(value, list(case["start"].values()), jac="3-point", tol=1e-8).x


def graph_of(case: Case) -> tuple[Any, Any]:
    x = casadi.SX.sym("x", len(case["start"]))
    return x, function_of(case, casadi)(*casadi.vertsplit(x))


def by_ipopt(case: Case) -> Any:
    x, value = graph_of(case)
    quiet = {
        "print_time": False,
        "show_eval_warnings": False,
        "ipopt": {"print_level": 0, "sb": "yes"},
    }
    solve = casadi.nlpsol("solve", "ipopt", {"x": x, "f": value}, quiet)
    return solve(x0=list(case["start"].values()))["x"].elements()


def by_both(case: Case) -> Any:
    """SciPy's BFGS on CasADi's gradient, called through buffers."""
    x, value = graph_of(case)
    point, outputs = np.zeros(x.numel()), np.zeros(1 + x.numel())
    both = casadi.densify(casadi.vertcat(value, casadi.gradient(value, x)))
    buffer, evaluate = casadi.Function("f", [x], [both]).buffer()
    buffer.set_arg(0, point.data)
    buffer.set_res(0, outputs.data)

    def function(at: Any) -> Any:
        point[:] = at
        evaluate()
        return outputs[0], outputs[1:].copy()

    return scipy.optimize.minimize(function, list(case["start"].values()), jac=True, tol=1e-8).x


def races(path: Path) -> Iterator[Race]:
    cases: list[Case] = json.loads(path.read_text())

    def on_all(solve: Callable[[Case], Any]) -> Call:
        return np.errstate(all="ignore")(lambda: list(map(solve, cases)))

    def fault(points: list[Any]) -> str | None:
        missed = 0
        for case, point in zip(cases, points, strict=True):
            value = function_of(case, math)(*point)
            missed += not np.isclose(value, case["minima"], rtol=1e-6, atol=1e-10).any()
        return f"missed {missed}" if missed else None

    peers = {"scipy": by_scipy, "casadi": by_ipopt, "scipy+casadi": by_both}
    yield Race(
        f"{len(cases)} problems, compiled and solved",
        on_all(ours),
        {name: partial(on_all, solve) for name, solve in peers.items()},
        fault,
    )
