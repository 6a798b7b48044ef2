"""Every partial derivative of a large formula, from text to text."""

import math
import random
from collections.abc import Iterator
from functools import partial

import numpy as np
import symengine

import downslope

from . import Race, differs


def terms(count: int, names: list[str]) -> str:
    pick = random.Random(0)
    shapes = ["{}*sin({}*{})*{}", "{}*exp(-{}*{})/(1 + {}^2)", "{}*log({}^2 + {})*{}^3"]
    return " + ".join(
        pick.choice(shapes).format(k + 2, *pick.sample(names, 3)) for k in range(count)
    )


def polynomial(count: int, names: list[str]) -> str:
    pick = random.Random(0)
    return " + ".join(
        f"{k + 2}*" + "*".join(f"{name}^{pick.randint(2, 9)}" for name in pick.sample(names, 4))
        for k in range(count)
    )


def nest(depth: int, names: list[str]) -> str:
    text = names[0]
    for k in range(depth):
        text = f"{['sin', 'atan', 'cos'][k % 3]}({names[k % len(names)]}*{text} + {k % 2 + 1})"
    return text


def by_symengine(formula: str, names: list[str]) -> dict[str, str]:
    expression = symengine.sympify(formula)
    return {name: str(expression.diff(symengine.Symbol(name))) for name in names}


def fault(formula: str, names: list[str], derivatives: dict[str, str]) -> str | None:
    """Compares each text's value with a complex step through the formula."""
    point = {name: 0.9 + 0.1 * math.sin(k) for k, name in enumerate(names)}
    symbols, expression = list(map(symengine.Symbol, names)), symengine.sympify(formula)
    function = symengine.Lambdify(symbols, expression, real=False, backend="lambda")
    stepped = np.array(list(point.values())) + 1e-8j * np.eye(len(names))
    wanted = [complex(function(at)).imag / 1e-8 for at in stepped]
    slopes = [downslope.objective(derivatives[name]) for name in names]
    return differs([slope([point[name] for name in slope.names]) for slope in slopes], wanted, 1e-6)


def races() -> Iterator[Race]:
    for make, size, variables in (terms, 1000, 30), (polynomial, 2000, 10), (nest, 40, 4):
        names = [f"x{k}" for k in range(variables)]
        formula = make(size, names)
        yield Race(
            f"derivatives, {make.__name__} of {size:,}",
            partial(lambda text: downslope.diff(text).derivatives, formula),
            {"symengine": partial(partial, by_symengine, formula, names)},
            partial(fault, formula, names),
        )
