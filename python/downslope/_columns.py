"""Turns a column of any library into the plain arrays that the native code takes.

Only the columns that a job uses come here, and contiguous float64 or int64 arrays in a dict never
do. Neither pandas nor Polars is imported: their objects are known by their module's name.
"""

from collections.abc import Mapping
from datetime import date, datetime, timedelta, timezone
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._partitions import Partitions, Share

SECOND = np.timedelta64(1, "s")


def library_of(thing: object) -> str:
    """The package that defines the object's class, or the frame library that it builds on."""
    packages = [kind.__module__.partition(".")[0] for kind in type(thing).__mro__]
    return next((name for name in ("pandas", "polars") if name in packages), packages[0])


def describe(data: Any) -> tuple[list[Any], Partitions | None, Any]:
    """The table's keys, its partitions if it has any, and its origin if it is a Share."""
    if type(data).__module__.startswith(("dask.", "dask_expr.")) and hasattr(data, "_meta"):
        from ._dask import Frame

        data = Frame(data)
    if isinstance(data, Partitions):
        return data.columns, data, None
    return keys(data), None, data.origin if isinstance(data, Share) else None


def keys(data: Any) -> list[Any]:
    """What the table calls its columns. A named index of pandas counts among them."""
    if library_of(data) == "pandas" and data.ndim == 2:
        own = data.columns.tolist()
        return [*own, *(name for name in data.index.names if name is not None and name not in own)]
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, np.ndarray) and (data.dtype.names or data.ndim == 2):
        return list(data.dtype.names or (f"${k + 1}" for k in range(data.shape[1])))
    if hasattr(data, "column_names"):
        return list(data.column_names)
    if not hasattr(data, "collect") and hasattr(data, "columns"):
        return list(data.columns)
    raise TypeError(
        f"data must be a dict of columns, a data frame or a path, not {type(data).__name__}"
    )


def column(data: Any, key: Any) -> Any:
    if isinstance(data, np.ndarray) and not data.dtype.names:
        return data[:, int(key[1:]) - 1]
    if library_of(data) == "pandas" and key not in data.columns:
        return data.index.get_level_values(key)
    return data[key]


def numbers(values: Any, name: str) -> tuple[NDArray[np.float64], tuple[int, bool] | None]:
    """The values, with NaN for a missing one. Dates are seconds after a Unix time, UTC or not."""
    array, utc = _array(values, name), _has_zone(values)
    if array.dtype.kind in "OSTU":
        array, utc = _from_objects(array, name)
    if array.dtype.kind == "M":
        known = array[~np.isnat(array)]
        since = known[0].astype("M8[s]") if known.size else np.datetime64(0, "s")
        return (array - since) / SECOND, (int(since.astype(np.int64)), utc)
    if array.dtype.kind == "m":
        return array / SECOND, None
    if array.dtype.kind not in "biuf":
        raise InputError(f'column "{name}" holds {array.dtype}, not real numbers')
    return np.require(array, np.float64, ["C", "A", "E"]), None


def labels(values: Any, name: str) -> tuple[NDArray[Any], list[str] | None, Any]:
    """Plain numbers as they are, with None and their dtype.

    Anything else as each row's group (-1 for none), with the groups' names and their labels, in
    order of first appearance.
    """
    if library_of(values) == "pandas" and not _is_plain(values.dtype):
        codes, distinct = values.factorize()
        return codes.astype(np.int64), list(map(str, distinct)), np.asarray(distinct)
    if library_of(values) == "polars" and (values.has_nulls() or not values.dtype.is_numeric()):
        distinct = values.drop_nulls().unique(maintain_order=True)
        places = np.arange(len(distinct))
        codes = values.replace_strict(distinct, places, default=-1, return_dtype=int).to_numpy()
        items = distinct.to_list()
        kept = np.array(items) if _has_zone(values) else distinct.to_numpy()
        return np.require(codes, np.int64, ["C", "A", "E"]), list(map(str, items)), kept
    array = _array(values, name, keep_type=True)
    if _is_plain(array.dtype):
        wide = np.float64 if array.dtype.kind == "f" else np.int64
        return np.require(array, wide, ["C", "A", "E"]), None, array.dtype
    items = array.tolist()
    distinct = [item for item in dict.fromkeys(items) if not _is_missing(item)]
    place = {item: k for k, item in enumerate(distinct)}
    codes = np.fromiter((place.get(item, -1) for item in items), np.int64, len(items))
    kept = np.fromiter(distinct, array.dtype if array.dtype.kind != "T" else object, len(distinct))
    return codes, list(map(str, kept)), kept


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu" and dtype != np.uint64


def _has_zone(values: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    dtype = getattr(dtype, "pyarrow_dtype", getattr(values, "type", dtype))
    return bool(getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None))


def _array(values: Any, name: str, keep_type: bool = False) -> NDArray[Any]:
    array: NDArray[Any]
    if np.ma.is_masked(values):
        kind = "O" if keep_type else values.dtype.kind
        wide = values.astype(float if kind in "biuf" else values.dtype if kind in "mM" else object)
        array = np.where(values.mask, np.array(None, wide.dtype), wide.data)
    elif library_of(values) == "pandas" and getattr(values.dtype, "tz", None):
        array = np.asarray(values, f"M8[{values.dtype.unit}]")
    elif isinstance(values, list | tuple) and not all(type(v) in (int, float) for v in values):
        # Left to itself, NumPy would turn a NaN among texts into the text "nan".
        array = np.fromiter(values, object, len(values))
    else:
        array = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f'column "{name}" needs one value a row, and has the shape {array.shape}')
    if array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] in "YM":
        return array.astype("M8[D]")
    return array


def _is_missing(item: Any) -> bool:
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":
        return True
    if isinstance(item, str):
        return not item.strip()
    # NaN and NaT differ from themselves.
    return not isinstance(item, np.ndarray) and bool(item != item)  # noqa: PLR0124


def _value(item: Any) -> float | datetime:
    if isinstance(item, np.datetime64):
        item = item.astype("M8[us]").item()
    if isinstance(item, date):
        return item if isinstance(item, datetime) else datetime(item.year, item.month, item.day)
    if isinstance(item, timedelta | np.timedelta64):
        return float(np.timedelta64(item) / SECOND)
    try:
        return float(item)
    except ValueError:
        return datetime.fromisoformat(item.strip().replace("Z", "+00:00"))


def _from_objects(array: NDArray[Any], name: str) -> tuple[NDArray[Any], bool]:
    """Numbers or dates from Python objects or texts, and whether the dates have a zone."""
    values: list[Any] = [None] * len(array)
    first = None
    for row, item in enumerate(array.tolist()):
        try:
            if _is_missing(item):
                continue
            value = _value(item)
        except (TypeError, ValueError, OverflowError):
            shown = repr(item)[:60]
            raise InputError(f'row {row}, column "{name}": {shown} is not a number') from None
        kind = "a number"
        if isinstance(value, datetime):
            kind = "a date with a zone" if value.tzinfo else "a date"
            value = value.astimezone(timezone.utc).replace(tzinfo=None) if value.tzinfo else value
        first = first or kind
        if kind != first:
            raise InputError(
                f'row {row}, column "{name}": this is {kind}, and the first is {first}'
            )
        values[row] = value
    dtype = "f8" if first in (None, "a number") else "M8[us]"
    return np.array(values, dtype), first == "a date with a zone"
