"""Every kind of table and column gives the fit that plain arrays give."""

import sys
import tracemalloc
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import downslope

LINE = "y ~ a + b*x"
X, Y = [0, 1, 2, 4, 7], [1.0, 2.9, 5.2, 9.1, 14.8]


def assert_line(fit: downslope.Fit, x: Any = X, y: Any = Y) -> None:
    assert [fit.params["b"], fit.params["a"]] == pytest.approx(np.polyfit(x, y, 1), rel=1e-9)
    assert fit.rows == len(x)


@pytest.mark.parametrize(
    "x",
    [
        *(np.array(X, kind) for kind in ["f8", "f4", "f2", ">f8", "i8", "i1", "u8", "O", "U", "S"]),
        np.repeat(np.array(X, float), 3)[::3],
        np.array(X[::-1], float)[::-1],
        np.frombuffer(b"\0" + np.array(X, float).tobytes(), offset=1),
        np.ma.array(X),
        X,
        tuple(map(Decimal, X)),
        pd.Series(X, index=[9, 8, 7, 6, 5]),
        *(pd.Series(X, dtype=kind) for kind in ["Int32", "Float64", "category", "int64[pyarrow]"]),
        pl.Series(X),
        pl.Series(X).cast(pl.Decimal(10, 2)),
        pa.chunked_array([X[:2], X[2:]]),
    ],
)
def test_columns(x: Any) -> None:
    assert_line(downslope.fit(LINE, {"x": x, "y": Y}))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        MappingProxyType,
        lambda data: pd.DataFrame(data).set_index("x"),
        lambda data: pd.DataFrame(data).to_records(),
    ],
)
def test_tables(table: Callable[[Any], Any]) -> None:
    assert_line(downslope.fit(LINE, table({"note": list("abcde"), "x": X, "y": Y})))


def test_columns_by_position() -> None:
    for table in np.column_stack([X, Y]), pd.DataFrame(zip(X, Y, strict=True)):
        assert_line(downslope.fit("$2 ~ a + b*$1", table))


def test_files(tmp_path: Path) -> None:
    data, formula = tmp_path / "data.csv", tmp_path / "line.txt"
    pd.DataFrame({"x": X, "y": Y}).to_csv(data, index=False)
    formula.write_text(LINE)
    assert_line(downslope.fit(LINE, data))
    assert_line(downslope.fit(f"@{formula}", str(data), weights=[2] * 5))
    with pytest.raises(downslope.InputError, match="absent.csv"):
        downslope.fit(LINE, tmp_path / "absent.csv")


GAPPY = [0, 1, None, 4, 7]


@pytest.mark.parametrize(
    "x",
    [
        GAPPY,
        np.array(GAPPY, float),
        np.ma.masked_equal(X, 2),
        np.ma.masked_equal(np.array(X, float), 2),
        ["0", "1", "", "4", "7"],
        [0, 1, pd.NA, 4, 7],
        *(pd.Series(GAPPY, dtype=kind) for kind in ["Int64", "Float32", "category", "string"]),
        pl.Series(GAPPY),
        pa.array(GAPPY),
    ],
)
def test_missing_values(x: Any) -> None:
    fit = downslope.fit(LINE, {"x": x, "y": Y})
    assert_line(fit, np.delete(X, 2), np.delete(Y, 2))
    assert "Left out 1 row with a missing value." in fit.notes
    assert list(np.isnan(fit.predict({"x": x}))) == [False, False, True, False, False]


def test_unused_columns_may_hold_anything() -> None:
    junk = {"note": object(), 3: None, "image": np.eye(3), "short": np.array([np.inf])}
    assert_line(downslope.fit(LINE, {**junk, "x": X, "y": Y}))


DAYS = [datetime(2024, 2, 27) + timedelta(days) for days in X]


@pytest.mark.parametrize(
    "x",
    [
        DAYS,
        [day.date() for day in DAYS],
        [day.isoformat() for day in DAYS],
        [day.replace(tzinfo=timezone(timedelta(hours=2))) for day in DAYS],
        *(np.array(DAYS, f"M8[{unit}]") for unit in ["D", "s", "ns"]),
        pd.Series(DAYS),
        pd.DatetimeIndex(DAYS, tz="Asia/Tokyo"),
        pl.Series(DAYS),
        pl.Series(DAYS).dt.date(),
        pl.Series(DAYS).dt.replace_time_zone("Asia/Tokyo"),
    ],
)
def test_dates_count_from_the_fit_s_origin(x: Any) -> None:
    fit = downslope.fit(LINE, {"x": x, "y": Y})
    assert_line(fit)
    assert "days since 2024-02-2" in fit.notes[0]
    assert fit.predict({"x": x[3:]}) == pytest.approx(fit.predict({"x": X[3:]}))


def test_zones_name_instants() -> None:
    tokyo = pd.Series(DAYS).dt.tz_localize("Asia/Tokyo")
    fit = downslope.fit(LINE, {"x": tokyo, "y": Y})
    for same in tokyo.dt.tz_convert("UTC"), pl.from_pandas(tokyo), pa.array(tokyo), list(tokyo):
        assert fit.predict({"x": same}) == pytest.approx(fit.predict({"x": X}))
    with pytest.raises(downslope.InputError, match="dates or times of a kind"):
        fit.predict({"x": DAYS})


def test_durations_are_seconds() -> None:
    spans = [timedelta(seconds=x) for x in X]
    for x in spans, pd.Series(spans), pl.Series(spans):
        assert_line(downslope.fit(LINE, {"x": x, "y": Y}))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 1, "two", 4, 7], "row 2, column \"x\": 'two' is not a number"),
        ([0, 1, date(2024, 1, 1), 4, 7], "row 2, .* this is a date, and the first is a number"),
        ([0, 1, np.inf, 4, 7], "row 2, .* infinite"),
        ([[0], [1, 2], 3, 4, 5], "row 0"),
        (np.array(X, complex), "complex128, not real numbers"),
        (np.ones((5, 2)), r"shape \(5, 2\)"),
        (3.0, r"shape \(\)"),
        (X[:3], '"x" has 3 rows, but "y" has 5'),
    ],
)
def test_bad_columns(x: Any, message: str) -> None:
    with pytest.raises(downslope.InputError, match=message):
        downslope.fit(LINE, {"x": x, "y": Y})


@pytest.mark.parametrize("data", [None, 3, [X, Y], pd.Series(X), pl.LazyFrame({"x": X})])
def test_bad_tables(data: Any) -> None:
    with pytest.raises(TypeError, match="data must be"):
        downslope.fit(LINE, data)


def test_repeated_names_are_refused() -> None:
    with pytest.raises(downslope.InputError, match="both called"):
        downslope.fit(LINE, pd.DataFrame(np.eye(3), columns=["x", "y", "x"]))


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_float64_is_not_copied(table: Callable[[Any], Any]) -> None:
    x = np.arange(200_000.0)
    data = table({"x": x, "y": np.sqrt(x)})
    downslope.fit(LINE, data)
    references = sys.getrefcount(x)
    tracemalloc.start()
    downslope.fit(LINE, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert sys.getrefcount(x) == references
