#!/usr/bin/env python3
"""Races `downslope minimize --global` against SciPy's global optimisers.

usage: global_race.py [--binary PATH] [NAME...]

A time counts only if the answer is right, and ours only if it is proved. Ours is the whole
command, from starting the process to its exit. SciPy's is the call alone, with default settings,
on a plain Python function. Its random methods get several seeds, and the median of those that
succeed. Each time is the best of a few runs.
"""

import argparse
import json
import math
import statistics
import subprocess
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from scipy import optimize

Box = list[tuple[float, float]]
SEEDS = range(5)
# Past this many variables, building shgo's triangulation takes minutes.
MOST_FOR_SHGO = 6


@dataclass(frozen=True)
class Problem:
    """A formula in x1, x2 and so on, with its published minimum."""

    formula: str
    box: Box
    minimum: float

    @property
    def names(self) -> list[str]:
        return variables(len(self.box))

    def function(self) -> Callable[[Sequence[float]], float]:
        scope = dict(vars(math))
        body = self.formula.replace("^", "**")
        source = f"def f(x):\n {', '.join(self.names)}, = x.tolist()\n return {body}"
        exec(source, scope)
        return scope["f"]  # type: ignore[no-any-return]

    def is_minimum(self, value: float) -> bool:
        return math.isclose(value, self.minimum, rel_tol=1e-6, abs_tol=1e-6)


def variables(n: int) -> list[str]:
    return [f"x{i}" for i in range(1, n + 1)]


def total(term: str, last: int, first: int = 1) -> str:
    """The sum of `term` over i, in which {x} and {y} are the variables i and i + 1."""
    terms = (term.format(i=i, x=f"x{i}", y=f"x{i + 1}") for i in range(first, last + 1))
    return f"({' + '.join(terms)})"


def ackley(n: int) -> str:
    radius, waves = total("{x}^2", n), total("cos(2*pi*{x})", n)
    return f"20 + e - 20*exp(-0.2*sqrt({radius}/{n})) - exp({waves}/{n})"


def griewank(n: int) -> str:
    waves = "*".join(f"cos(x{i}/sqrt({i}))" for i in range(1, n + 1))
    return f"1 + {total('{x}^2', n)}/4000 - {waves}"


def levy(n: int) -> str:
    middle = total("(({x} - 1)/4)^2*(1 + 10*sin(pi*({x} + 3)/4 + 1)^2)", n - 1)
    last = f"((x{n} - 1)/4)^2*(1 + sin(pi*(x{n} + 3)/2)^2)"
    return f"sin(pi*(x1 + 3)/4)^2 + {middle} + {last}"


def shubert() -> str:
    waves = "{i}*cos(({i} + 1)*X + {i})"
    return "*".join(total(waves.replace("X", name), 5) for name in variables(2))


def shekel() -> str:
    centres = ["4444", "1111", "8888", "6666", "3737", "2929", "5533", "8181", "6262"]
    wells = [*map(tuple, centres), ("7", "3.6", "7", "3.6")]
    depths = [0.1, 0.2, 0.2, 0.4, 0.4, 0.6, 0.3, 0.7, 0.5, 0.5]
    squares = (" + ".join(f"(x{i} - {c})^2" for i, c in enumerate(w, 1)) for w in wells)
    return " ".join(f"- 1/({square} + {d})" for square, d in zip(squares, depths, strict=True))


def hartmann() -> str:
    wells = [
        (1.0, [10, 3, 17, 3.5, 1.7, 8], [1312, 1696, 5569, 124, 8283, 5886]),
        (1.2, [0.05, 10, 17, 0.1, 8, 14], [2329, 4135, 8307, 3736, 1004, 9991]),
        (3.0, [3, 3.5, 1.7, 10, 17, 8], [2348, 1451, 3522, 2883, 3047, 6650]),
        (3.2, [17, 8, 0.05, 10, 0.1, 14], [4047, 8828, 8732, 5743, 1091, 381]),
    ]

    def well(depth: float, widths: Sequence[float], centre: Sequence[int]) -> str:
        parts = zip(variables(6), widths, centre, strict=True)
        return f"- {depth}*exp(-({' + '.join(f'{a}*({x} - {p}e-4)^2' for x, a, p in parts)}))"

    return " ".join(well(*row) for row in wells)


def cube(low: float, high: float, n: int = 2) -> Box:
    return [(low, high)] * n


PROBLEMS = {
    "forrester": Problem("(6*x1 - 2)^2*sin(12*x1 - 4)", cube(0, 1, 1), -6.02074006),
    "beale": Problem(
        "(1.5 - x1 + x1*x2)^2 + (2.25 - x1 + x1*x2^2)^2 + (2.625 - x1 + x1*x2^3)^2",
        cube(-4.5, 4.5),
        0,
    ),
    "six-hump camel": Problem(
        "4*x1^2 - 2.1*x1^4 + x1^6/3 + x1*x2 - 4*x2^2 + 4*x2^4", [(-3, 3), (-2, 2)], -1.03162845
    ),
    "branin": Problem(
        "(x2 - 5.1/(4*pi^2)*x1^2 + 5/pi*x1 - 6)^2 + (10 - 10/(8*pi))*cos(x1) + 10",
        [(-5, 10), (0, 15)],
        0.39788736,
    ),
    "goldstein-price": Problem(
        "(1 + (x1 + x2 + 1)^2*(19 - 14*x1 + 3*x1^2 - 14*x2 + 6*x1*x2 + 3*x2^2))"
        "*(30 + (2*x1 - 3*x2)^2*(18 - 32*x1 + 12*x1^2 + 48*x2 - 36*x1*x2 + 27*x2^2))",
        cube(-2, 2),
        3,
    ),
    "mccormick": Problem(
        "sin(x1 + x2) + (x1 - x2)^2 - 1.5*x1 + 2.5*x2 + 1", [(-1.5, 4), (-3, 4)], -1.91322295
    ),
    "easom": Problem("-cos(x1)*cos(x2)*exp(-(x1 - pi)^2 - (x2 - pi)^2)", cube(-100, 100), -1),
    "drop-wave": Problem(
        "-(1 + cos(12*sqrt(x1^2 + x2^2)))/(0.5*(x1^2 + x2^2) + 2)", cube(-5.12, 4), -1
    ),
    "holder table": Problem(
        "-abs(sin(x1)*cos(x2)*exp(abs(1 - sqrt(x1^2 + x2^2)/pi)))", cube(-10, 10), -19.2085026
    ),
    "cross-in-tray": Problem(
        "-0.0001*(abs(sin(x1)*sin(x2)*exp(abs(100 - sqrt(x1^2 + x2^2)/pi))) + 1)^0.1",
        cube(-10, 10),
        -2.06261187,
    ),
    "eggholder": Problem(
        "-(x2 + 47)*sin(sqrt(abs(x1/2 + x2 + 47))) - x1*sin(sqrt(abs(x1 - x2 - 47)))",
        cube(-512, 512),
        -959.640663,
    ),
    "shubert": Problem(shubert(), cube(-10, 10), -186.730909),
    "shekel 10": Problem(shekel(), cube(0, 10, 4), -10.5364098),
    "colville": Problem(
        "100*(x1^2 - x2)^2 + (x1 - 1)^2 + (x3 - 1)^2 + 90*(x3^2 - x4)^2"
        " + 10.1*((x2 - 1)^2 + (x4 - 1)^2) + 19.8*(x2 - 1)*(x4 - 1)",
        cube(-10, 10, 4),
        0,
    ),
    "hartmann 6": Problem(hartmann(), cube(0, 1, 6), -3.32236801),
    "michalewicz 5": Problem(
        total("-sin({x})*sin({i}*{x}^2/pi)^20", 5), cube(0, math.pi, 5), -4.68765818
    ),
    "schwefel 5": Problem(total("-{x}*sin(sqrt(abs({x})))", 5), cube(-500, 500, 5), -2094.914436),
    "trid 6": Problem(f"{total('({x} - 1)^2', 6)} - {total('{x}*{y}', 5)}", cube(-36, 36, 6), -50),
    # These boxes are off centre, so that nobody finds the minimum by trying the middle.
    "ackley 5": Problem(ackley(5), cube(-15, 30, 5), 0),
    "griewank 5": Problem(griewank(5), cube(-500, 700, 5), 0),
    "levy 8": Problem(levy(8), cube(-10, 10, 8), 0),
    "rastrigin 10": Problem(total("10 + {x}^2 - 10*cos(2*pi*{x})", 10), cube(-4, 5.12, 10), 0),
    "rosenbrock 10": Problem(total("100*({y} - {x}^2)^2 + ({x} - 1)^2", 9), cube(-5, 10, 10), 0),
}


def seconds(problem: Problem, solve: Callable[[], float], runs: int) -> float | None:
    """The best time of `runs`, or None if the answer is wrong."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        value = solve()
        times.append(time.perf_counter() - start)
        if not problem.is_minimum(value):
            return None
    return min(times)


def prove(binary: str, problem: Problem) -> float:
    pairs = zip(problem.names, problem.box, strict=True)
    bounds = ",".join(f"{name}={low}:{high}" for name, (low, high) in pairs)
    command = [binary, "minimize", problem.formula, "--global", "--bounds", bounds, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    proved = report["status"] == "proved" and problem.is_minimum(report["lower_bound"])
    return float(report["value"]) if proved else math.nan


def rivals(problem: Problem) -> dict[str, float]:
    """The time of each of SciPy's methods that finds the minimum."""
    function = problem.function()

    def solve(method: str, **options: int) -> float:
        return float(getattr(optimize, method)(function, problem.box, **options).fun)

    attempts = {
        method: [seconds(problem, partial(solve, method, rng=seed), 1) for seed in SEEDS]
        for method in ["differential_evolution", "dual_annealing"]
    }
    if len(problem.box) <= MOST_FOR_SHGO:
        attempts["shgo"] = [seconds(problem, partial(solve, "shgo"), 3)]
    found = {method: [t for t in times if t is not None] for method, times in attempts.items()}
    return {method: statistics.median(times) for method, times in found.items() if times}


def main() -> None:
    parser = argparse.ArgumentParser(description="Race global minimisation against SciPy.")
    parser.add_argument("names", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--binary", default="target/release/downslope")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Problem | Proof, ms | Fastest of SciPy | Its time, ms | Ratio |")
    print("| --- | --- | --- | --- | --- |")
    ratios = []
    for name in args.names:
        problem = PROBLEMS[name]
        ours = seconds(problem, partial(prove, args.binary, problem), 5)
        if ours is None:
            raise SystemExit(f"{name}: the minimum was not proved")
        times = rivals(problem)
        row = "none finds it | |"
        if times:
            method, theirs = min(times.items(), key=lambda item: item[1])
            ratios.append(theirs / ours)
            row = f"{method} | {1e3 * theirs:.1f} | {ratios[-1]:.2f}"
        print(f"| {name} | {1e3 * ours:.1f} | {row} |", flush=True)
    if ratios:
        print(f"\nGeometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
