"""One fit for each group."""

import csv
import pickle
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import downslope

X, Y = np.array([1.0, 1, 2, 2, 3, 3]), np.array([2.0, 5, 4, 10, 6, 15])


def slopes(labels: Any) -> downslope.Fits:
    return downslope.fit("y ~ a*x", {"x": X, "y": Y, "g": labels}, by="g")


@pytest.mark.parametrize(
    "pair",
    [
        (7, -3),
        (2**62 + 1, 2**62),
        (2.5, 0.1),
        ("b", "a"),
        (True, False),
        (date(2024, 5, 1), date(2023, 1, 1)),
        (datetime(2024, 5, 1, 12), datetime(2023, 1, 1)),
    ],
)
@pytest.mark.parametrize("column", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_labels_keep_their_type_and_order(pair: tuple[Any, Any], column: Any) -> None:
    fits = slopes(column([*pair] * 3))
    assert fits.params["a"] == pytest.approx([2, 5])
    for result in fits, pickle.loads(pickle.dumps(fits)):
        assert result.groups.tolist() == list(pair)
        assert result.to_frame("polars")["g"].to_list() == list(pair)


@pytest.mark.parametrize("kind", ["i1", "u4", "u8", "f4", "M8[ns]", "m8[s]", "U"])
def test_labels_keep_their_dtype(kind: str) -> None:
    labels = np.array([7, 3] * 3).astype(kind)
    np.testing.assert_array_equal(slopes(labels).groups, labels[:2], strict=True)


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "a", None, "a", "b", "a"],
        ["b", "a", np.nan, "a", "b", "a"],
        np.ma.masked_equal([2, 1, 0, 1, 2, 1], 0),
        np.array([2, 1, "NaT", 1, 2, 1], "M8[D]"),
        pd.Series([2, 1, None, 1, 2, 1], dtype="Int64"),
        pd.Categorical(["b", "a", None, "a", "b", "a"], categories=["unused", "a", "b"]),
        pl.Series([2, 1, None, 1, 2, 1]),
        pl.Series(["b", "a", None, "a", "b", "a"], dtype=pl.Categorical),
        pl.Series(["b", "a", None, "a", "b", "a"], dtype=pl.Enum(["a", "b", "c"])),
    ],
)
def test_a_row_with_no_label_is_left_out(labels: Any) -> None:
    fits = slopes(labels)
    assert fits.rows.tolist() == [2, 3]
    assert fits.params["a"] == pytest.approx([2, 5])


def test_labels_as_an_array_or_as_a_predictor() -> None:
    labels = np.array([2, 5] * 3, np.int32)
    assert downslope.fit("y ~ a*x", {"x": X, "y": Y}, by=labels).groups.tolist() == [2, 5]
    fits = downslope.fit("y ~ a*g*x", {"x": X, "y": Y, "g": labels}, by="g")
    assert fits.params["a"] == pytest.approx([1, 1])


def test_each_group_is_fitted_as_if_alone() -> None:
    random, model = np.random.default_rng(2), "y ~ a*exp(-k*x)"
    g, x = random.integers(0, 20, 600), random.uniform(0, 3, 600)
    y = (g + 1) * np.exp(-x) + random.normal(0, 0.02, 600)
    g[0] = 99
    fits = downslope.fit(model, {"x": x, "y": y, "g": g}, by="g")
    assert fits.status[0] == "undefined" and np.isnan(fits.params["k"][0])
    assert "cannot determine" in fits.group_notes[0][0]
    for place, label in list(enumerate(fits.groups))[1:]:
        alone = downslope.fit(model, {"x": x[g == label], "y": y[g == label]})
        assert fits.params["k"][place] == pytest.approx(alone.params["k"], rel=1e-6)
        assert fits.stderr["k"][place] == pytest.approx(alone.stderr["k"], rel=1e-4)
        assert (fits.rss[place], fits.dof[place]) == pytest.approx((alone.rss, alone.dof))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_frame_is_of_the_data_s_kind_and_matches_the_csv(frame: Any, tmp_path: Path) -> None:
    fits = downslope.fit("y ~ a*x", frame({"x": X, "y": Y, "g": ["=1+1", "b,c"] * 3}), by="g")
    table = fits.to_frame()
    fits.to_csv(tmp_path / "fits.csv")
    header, *rows = csv.reader((tmp_path / "fits.csv").read_text().splitlines())
    assert isinstance(table, frame) and list(table.columns) == header
    assert [float(row[2]) for row in rows] == list(table["a"])
    assert [row[0] for row in rows] == ["'=1+1", "b,c"]


def test_a_clash_of_names_loses_no_column() -> None:
    table = downslope.fit("y ~ rss*x", {"x": X, "y": Y, "g": [1, 2] * 3}, by="g").to_frame()
    assert list(table["rss"]) == pytest.approx([2, 5])
    assert list(table["rss_"]) == pytest.approx([0, 0])
