"""The result of `fit(by=...)` as arrays and as a data frame."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._listing import Listing
from ._native import Fits


def typed(names: list[str], labels: Any) -> NDArray[Any]:
    """The labels in their own type. `labels` is they, or the dtype that reads them from `names`."""
    return labels if isinstance(labels, np.ndarray) else np.array(names).astype(labels or str)


def frame(fits: Fits, listing: Listing, library: str) -> Any:
    if library not in ("pandas", "polars"):
        raise InputError(f"the library must be 'pandas' or 'polars', not {library!r}")
    groups = fits.groups.tolist() if fits.groups.dtype == object else fits.groups
    return importlib.import_module(library).DataFrame({**listing, fits.by: groups})
