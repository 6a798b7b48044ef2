import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, final, overload, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from ._listing import Listing

__all__ = [
    "Comparison",
    "Derivative",
    "Extrema",
    "Figure",
    "Fit",
    "Fits",
    "GlobalMinimum",
    "Loss",
    "Minimum",
    "Sample",
    "Summary",
    "Task",
    "__version__",
    "_command",
    "compare",
    "diff",
    "extrema",
    "fit",
    "load",
    "maximize",
    "minimize",
    "objective",
]
__version__: str

# A dict of columns, a data frame of any library, Partitions, or one or more paths or patterns.
_Data: TypeAlias = Any
_Column: TypeAlias = str | ArrayLike
_Floats: TypeAlias = NDArray[np.float64]
_Values: TypeAlias = Mapping[str, float]
_Noise: TypeAlias = Literal["normal", "poisson", "binomial", "relative", "robust"]
_Path: TypeAlias = str | os.PathLike[str]
_Bounds: TypeAlias = Mapping[str, Sequence[float | None]]

@type_check_only
class _Options(TypedDict, total=False):
    method: str
    rate: float | None
    beta: float | None
    iterations: int | None
    tolerance: float | None
    step_tolerance: float | None
    value_tolerance: float | None
    batch: int | None
    seed: int | None
    trace: bool
    memory: str | int | None

@type_check_only
class _Iterate(TypedDict):
    iteration: int
    point: dict[str, float]
    value: float
    gradient: dict[str, float]

@type_check_only
class _Derived(TypedDict):
    value: float
    stderr: float
    interval: tuple[float, float]

@type_check_only
class _Candidate(TypedDict):
    formula: str
    parameters: int
    delta_aicc: float
    delta_bic: float
    weight: float
    test: dict[str, float] | None
    fit: Fit

@final
class Figure:
    def save(self, path: _Path) -> None: ...
    def _repr_svg_(self) -> str: ...

@type_check_only
class _Report:
    def plot(
        self,
        path: _Path | None = None,
        *,
        x_range: Sequence[float] | None = None,
        y_range: Sequence[float] | None = None,
        log_x: bool = False,
        log_y: bool = False,
        angle: Sequence[float] | None = None,
        methods: Sequence[str] | None = None,
    ) -> Figure: ...

@final
class Fit(_Report):
    @property
    def status(self) -> str: ...
    @property
    def params(self) -> dict[str, float]: ...
    @property
    def stderr(self) -> dict[str, float]: ...
    @property
    def intervals(self) -> dict[str, tuple[float, float]]: ...
    @property
    def correlation(self) -> dict[str, dict[str, float]]: ...
    @property
    def covariance(self) -> _Floats: ...
    @property
    def rss(self) -> float: ...
    @property
    def r_squared(self) -> float: ...
    @property
    def dof(self) -> int: ...
    @property
    def rows(self) -> int: ...
    @property
    def unidentifiable(self) -> list[str]: ...
    @property
    def fixed(self) -> list[str]: ...
    @property
    def method(self) -> str: ...
    @property
    def iterations(self) -> int: ...
    @property
    def trace(self) -> list[_Iterate] | None: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def interval_method(self) -> str: ...
    @property
    def level(self) -> float: ...
    @property
    def derived(self) -> dict[str, _Derived]: ...
    @property
    def bootstrap(self) -> dict[str, Any] | None: ...
    @property
    def outliers(self) -> list[int]: ...
    @property
    def noise(self) -> _Noise: ...
    @property
    def deviation(self) -> float: ...
    def predict(self, data: _Data, *, sheet: str | None = None) -> _Floats: ...
    def bands(
        self, data: _Data, *, level: float | None = None, sheet: str | None = None
    ) -> Listing: ...
    def invert(
        self, data: _Data, *, level: float | None = None, sheet: str | None = None
    ) -> Listing: ...
    def residuals(self, data: _Data = None) -> Listing: ...
    def export(self, path: _Path, data: _Data = None) -> None: ...
    def save(self, path: _Path) -> None: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Fits(_Report):
    @property
    def by(self) -> str: ...
    @property
    def groups(self) -> NDArray[Any]: ...
    @property
    def status(self) -> NDArray[np.str_]: ...
    @property
    def params(self) -> dict[str, _Floats]: ...
    @property
    def stderr(self) -> dict[str, _Floats]: ...
    @property
    def rss(self) -> _Floats: ...
    @property
    def dof(self) -> NDArray[np.int64]: ...
    @property
    def rows(self) -> NDArray[np.int64]: ...
    @property
    def unidentifiable(self) -> list[list[str]]: ...
    @property
    def group_notes(self) -> list[list[str]]: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def intervals(self) -> dict[str, _Floats]: ...
    @property
    def derived(self) -> dict[str, dict[str, _Floats]]: ...
    @property
    def outliers(self) -> list[list[int]]: ...
    def __len__(self) -> int: ...
    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any: ...
    @overload
    def to_csv(self, path: None = None) -> str: ...
    @overload
    def to_csv(self, path: _Path) -> None: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Comparison(_Report):
    @property
    def models(self) -> list[_Candidate]: ...
    @property
    def best(self) -> int | None: ...
    @property
    def notes(self) -> list[str]: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Minimum(_Report):
    @property
    def status(self) -> str: ...
    @property
    def value(self) -> float: ...
    @property
    def point(self) -> dict[str, float]: ...
    @property
    def stderr(self) -> dict[str, float] | None: ...
    @property
    def intervals(self) -> dict[str, tuple[float, float]] | None: ...
    @property
    def correlation(self) -> dict[str, dict[str, float]] | None: ...
    @property
    def unidentifiable(self) -> list[str] | None: ...
    @property
    def start(self) -> dict[str, float]: ...
    @property
    def iterations(self) -> int: ...
    @property
    def method(self) -> str: ...
    @property
    def trace(self) -> list[_Iterate] | None: ...
    @property
    def notes(self) -> list[str]: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class GlobalMinimum(_Report):
    @property
    def status(self) -> str: ...
    @property
    def value(self) -> float: ...
    @property
    def point(self) -> dict[str, float]: ...
    @property
    def lower_bound(self) -> float: ...
    @property
    def upper_bound(self) -> float: ...
    @property
    def minimizers(self) -> list[dict[str, float]]: ...
    @property
    def complete(self) -> bool: ...
    @property
    def iterations(self) -> int: ...
    @property
    def notes(self) -> list[str]: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Extrema(_Report):
    @property
    def status(self) -> str: ...
    @property
    def extrema(self) -> list[dict[str, Any]]: ...
    @property
    def breaks(self) -> list[dict[str, Any]]: ...
    @property
    def stretches(self) -> list[dict[str, Any]]: ...
    @property
    def bounds(self) -> dict[str, tuple[float, float]]: ...
    @property
    def notes(self) -> list[str]: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Derivative(_Report):
    @property
    def status(self) -> str: ...
    @property
    def formula(self) -> str: ...
    @property
    def derivatives(self) -> dict[str, str]: ...
    @property
    def latex(self) -> dict[str, str]: ...
    @property
    def value(self) -> float | None: ...
    @property
    def gradient(self) -> dict[str, float]: ...
    @property
    def tangent(self) -> str | None: ...
    @property
    def ascent(self) -> dict[str, float] | None: ...
    @property
    def descent(self) -> dict[str, float] | None: ...
    @property
    def second_derivatives(self) -> dict[str, dict[str, str]] | None: ...
    @property
    def hessian(self) -> dict[str, dict[str, float]] | None: ...
    @property
    def differences(self) -> dict[str, Any] | None: ...
    @property
    def steps(self) -> dict[str, list[dict[str, Any]]] | None: ...
    @property
    def backward(self) -> list[dict[str, Any]] | None: ...
    @property
    def table(self) -> dict[str, Any] | None: ...
    @property
    def notes(self) -> list[str]: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Loss:
    @property
    def names(self) -> list[str]: ...
    def value_and_gradient(self, point: ArrayLike) -> tuple[float, _Floats]: ...
    def __call__(self, point: ArrayLike) -> float: ...

@final
class Task:
    @property
    def columns(self) -> list[str]: ...
    def __call__(self, partition: _Data, name: str = "a partition") -> Any: ...

@final
class Sample:
    @property
    def rows(self) -> int: ...
    def __add__(self, other: Sample, /) -> Sample: ...
    def __radd__(self, other: Sample, /) -> Sample: ...

@final
class Summary:
    @property
    def rows(self) -> int: ...
    @property
    def loss(self) -> float: ...
    @property
    def point(self) -> dict[str, float]: ...
    @property
    def gradient(self) -> dict[str, float]: ...
    @property
    def triangle(self) -> _Floats: ...
    def __add__(self, other: Summary, /) -> Summary: ...
    def __radd__(self, other: Summary, /) -> Summary: ...

@overload
def fit(
    formula: str,
    data: _Data,
    *,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    sigma: _Column | None = None,
    weights: _Column | None = None,
    by: None = None,
    noise: _Noise | None = None,
    derive: str | Sequence[str] | None = None,
    profile: bool = False,
    bootstrap: int | None = None,
    level: float | None = None,
    search: bool = False,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> Fit: ...
@overload
def fit(
    formula: str,
    data: _Data,
    *,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    sigma: _Column | None = None,
    weights: _Column | None = None,
    by: _Column,
    noise: _Noise | None = None,
    derive: str | Sequence[str] | None = None,
    profile: bool = False,
    bootstrap: int | None = None,
    level: float | None = None,
    search: bool = False,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> Fits: ...
@overload
def minimize(
    formula: str,
    data: _Data = None,
    *,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    global_: Literal[False] = False,
    seconds: None = None,
    errors: bool = False,
    level: float | None = None,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> Minimum: ...
@overload
def minimize(
    formula: str,
    data: _Data = None,
    *,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    global_: Literal[True],
    seconds: float | None = None,
    errors: Literal[False] = False,
    level: None = None,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> GlobalMinimum: ...
@overload
def maximize(
    formula: str,
    data: _Data = None,
    *,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    global_: Literal[False] = False,
    seconds: None = None,
    errors: bool = False,
    level: float | None = None,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> Minimum: ...
@overload
def maximize(
    formula: str,
    data: _Data = None,
    *,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    global_: Literal[True],
    seconds: float | None = None,
    errors: Literal[False] = False,
    level: None = None,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> GlobalMinimum: ...
def compare(
    formulas: Sequence[str],
    data: _Data,
    *,
    nested: bool = False,
    start: _Values | None = None,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    sigma: _Column | None = None,
    weights: _Column | None = None,
    noise: _Noise | None = None,
    level: float | None = None,
    search: bool = False,
    sheet: str | None = None,
    **options: Unpack[_Options],
) -> Comparison: ...
def load(path: _Path) -> Fit: ...
def extrema(
    formula: str,
    *,
    bounds: _Bounds | None = None,
    fix: _Values | None = None,
    seconds: float | None = None,
) -> Extrema: ...
def diff(
    formula: str,
    *,
    at: _Values | None = None,
    wrt: str | Sequence[str] | None = None,
    order: int = 1,
    hessian: bool = False,
    method: Literal["exact", "forward", "backward", "central"] = "exact",
    h: float | None = None,
    steps: bool = False,
    table: tuple[str, float, float, float] | None = None,
) -> Derivative: ...
def objective(
    formula: str,
    data: _Data = None,
    names: Sequence[str] | None = None,
    *,
    sheet: str | None = None,
) -> Loss: ...
def _command(arguments: Sequence[str]) -> int: ...
