"""Differentiate, minimise and fit a typed formula, on machine code made for it.

>>> import downslope
>>> data = {"t": [0, 1, 2, 3, 4], "y": [8, 4, 2, 1, 0.5]}
>>> round(downslope.fit("y ~ a*2^(-t/half)", data).params["half"], 9)
1.0
"""

from ._errors import Error, InputError, NoAnswerError
from ._listing import Listing
from ._native import (
    Comparison,
    Derivative,
    Extrema,
    Figure,
    Fit,
    Fits,
    GlobalMinimum,
    Loss,
    Minimum,
    Sample,
    Summary,
    Task,
    __version__,
    compare,
    diff,
    extrema,
    fit,
    load,
    maximize,
    minimize,
    objective,
)
from ._partitions import Partitions

__all__ = [
    "Comparison",
    "Derivative",
    "Error",
    "Extrema",
    "Figure",
    "Fit",
    "Fits",
    "GlobalMinimum",
    "InputError",
    "Listing",
    "Loss",
    "Minimum",
    "NoAnswerError",
    "Partitions",
    "Sample",
    "Summary",
    "Task",
    "__version__",
    "compare",
    "diff",
    "extrema",
    "fit",
    "load",
    "maximize",
    "minimize",
    "objective",
]
