"""Several files, files past the limit on memory, and partitions of the user's own."""

import functools
import operator
import os
import pickle
import signal
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import downslope

DECAY = "y ~ a*exp(-k*x) + c"


def decay_frame(rows: int) -> Any:
    """Sorted, with some values missing."""
    x, random = np.linspace(0, 5, rows), np.random.default_rng(1)
    sigma = random.uniform(0.05, 0.15, rows)
    y = 3 * np.exp(-0.7 * x) + 1 + random.normal(0, sigma)
    y[7::1000] = np.nan
    return pd.DataFrame({"x": x, "y": y, "s": sigma})


def assert_same(got: downslope.Fit, formula: str, frame: Any, **keywords: Any) -> None:
    """`got` was made by passes, and equals the fit in memory."""
    assert "sample" in " ".join(got.notes)
    wanted = downslope.fit(formula, frame, **keywords)
    assert got.params == pytest.approx(wanted.params, rel=1e-8, abs=0)
    assert (got.rows, got.dof) == (wanted.rows, wanted.dof)
    assert got.stderr == pytest.approx(wanted.stderr, rel=1e-8, abs=0)


@pytest.fixture(scope="module")
def frame() -> Any:
    return decay_frame(300_000)


@pytest.fixture(scope="module")
def folder(frame: Any, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("runs")
    frame[:280_000].assign(other="text").to_parquet(folder / "a.parquet", row_group_size=77_777)
    frame[:0].assign(other="").to_parquet(folder / "b.parquet", index=False)
    frame[280_000:].assign(other=1).iloc[:, ::-1].to_csv(folder / "c.csv", index=False)
    return folder


def test_files_of_two_formats_past_memory(frame: Any, folder: Path) -> None:
    assert_same(downslope.fit(DECAY, folder / "*", sigma="s", memory="1M"), DECAY, frame, sigma="s")
    assert_same(downslope.fit(DECAY, sorted(folder.iterdir()), memory=10**6), DECAY, frame)


def test_files_within_memory_are_one_table(frame: Any, folder: Path) -> None:
    assert downslope.fit(DECAY, str(folder / "*")).params == downslope.fit(DECAY, frame).params


def test_minimize_past_memory(frame: Any, folder: Path) -> None:
    found = downslope.minimize("sum((y - m)^2)/2", folder / "*", memory="1M", errors=True)
    assert found.point["m"] == pytest.approx(frame.y.mean(), rel=1e-12)
    assert found.stderr == pytest.approx({"m": frame.y.count() ** -0.5})


def test_refusals(frame: Any, folder: Path, tmp_path: Path) -> None:
    whole = (folder / "a.parquet").read_bytes()
    (tmp_path / "cut.parquet").write_bytes(whole[: len(whole) // 2])
    cases: list[tuple[Any, dict[str, Any], str]] = [
        ([folder / "a.parquet", tmp_path / "cut.parquet"], {}, "cut.parquet: this is not a read"),
        (folder / "*", {"memory": "1M", "by": "other"}, "`by` needs all the rows in memory"),
        (folder / "*", {"memory": "1M", "sigma": frame.s}, "an array cannot be added"),
        (folder / "*", {"memory": "lots"}, "a size such as 256M"),
        ([], {}, "the list of data files is empty"),
    ]
    for data, keywords, message in cases:
        with pytest.raises(downslope.InputError, match=message):
            downslope.fit(DECAY, data, **keywords)


def test_ctrl_c_ends_the_reading(folder: Path) -> None:
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        downslope.fit(DECAY, [folder / "c.csv"] * 100_000, fix={"k": 1}, memory="1M")


def test_partitions_of_any_system(frame: Any) -> None:
    parts, results = [frame[:10], frame[:0], frame[10:200_000], frame[200_000:]], []

    def reduce(task: downslope.Task) -> Any:
        task = pickle.loads(pickle.dumps(task))
        sent = [pickle.dumps(task(part[task.columns])) for part in parts]
        results.append((functools.reduce(operator.add, map(pickle.loads, sent)), len(sent[-1])))
        return results[-1][0]

    assert_same(downslope.fit(DECAY, downslope.Partitions(frame.columns, reduce)), DECAY, frame)
    (sample, _), (summary, size), *_ = results
    assert sample.rows == summary.rows == frame.y.count() and size < 500

    x, y, point = frame.dropna().x, frame.dropna().y, summary.point
    slopes = {"a": np.exp(-point["k"] * x), "c": np.ones(len(x))}
    slopes["k"] = -point["a"] * x * slopes["a"]
    residuals = point["a"] * slopes["a"] + point["c"] - y
    matrix = np.column_stack([*(slopes[name] for name in point), residuals])
    assert summary.loss == pytest.approx(residuals @ residuals)
    assert summary.gradient == pytest.approx({k: 2 * slopes[k] @ residuals for k in point})
    assert summary.triangle.T @ summary.triangle == pytest.approx(matrix.T @ matrix)
    with pytest.raises(downslope.InputError, match="different passes"):
        summary + results[2][0]


def test_partitions_pass_on_what_goes_wrong(frame: Any) -> None:
    with pytest.raises(ZeroDivisionError):
        downslope.fit(DECAY, downslope.Partitions(["x", "y"], lambda _: 1 / 0))
    with pytest.raises(downslope.InputError, match="expected the result of a task, not NoneType"):
        downslope.fit(DECAY, downslope.Partitions(["x", "y"], lambda _: None))
    with pytest.raises(downslope.InputError, match="`by` needs a Dask frame"):
        downslope.fit(DECAY, downslope.Partitions(frame, lambda task: task(frame)), by="s")
