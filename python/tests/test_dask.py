"""Fits on a cluster of two worker processes, which these tests start and stop."""

import inspect
import os
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.dataframe
import distributed
import numpy as np
import pandas as pd
import pytest
from test_large import DECAY, assert_same, decay_frame

import downslope

dd: Any = dask.dataframe


@pytest.fixture(scope="module", autouse=True)
def client() -> Iterator[Any]:
    library: Any = distributed
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with library.LocalCluster(n_workers=2, **options) as cluster, cluster.get_client() as client:
        yield client


@pytest.fixture(scope="module")
def frame() -> Any:
    return decay_frame(200_000)


def spread(frame: Any, *edges: int) -> Any:
    ends = zip((0, *edges), (*edges, len(frame)), strict=True)
    return dd.from_map(lambda part: part, [frame[a:b] for a, b in ends], meta=frame[:0])


def test_any_split_gives_the_fit_in_memory(frame: Any) -> None:
    assert_same(downslope.fit(DECAY, dd.from_pandas(frame, npartitions=19)), DECAY, frame)
    uneven = spread(frame, 0, 1, 7, 8, 8, 150_000)
    assert_same(downslope.fit(DECAY, uneven, sigma="s"), DECAY, frame, sigma="s")


def test_only_summaries_and_the_sample_travel(client: Any) -> None:
    def sent() -> int:
        return sum(
            client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()
        )

    held = dd.from_map(decay_frame, [500_000] * 4).persist()
    distributed.wait(held)  # type: ignore[no-untyped-call]
    before = sent()
    assert downslope.fit(DECAY, held).rows == 4 * 499_500
    assert sent() - before < 8 * 2 * 500_000


def test_dates_in_the_index_have_one_scale(frame: Any) -> None:
    when = pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(frame.x, "h").dt.round("ms")
    dated = frame.assign(x=when).set_index("x")
    fit = downslope.fit(DECAY, dd.from_pandas(dated, npartitions=7))
    assert_same(fit, DECAY, dated)
    assert 'column "x" is in hours since 2024-03-01' in fit.notes[-1]


def test_a_frame_within_the_sample_is_an_ordinary_table(frame: Any) -> None:
    few = frame[::1000]
    assert downslope.fit(DECAY, spread(few, 50), trace=True).trace == (
        downslope.fit(DECAY, few, trace=True).trace
    )


def test_a_killed_worker_changes_nothing(client: Any, frame: Any, tmp_path: Path) -> None:
    def read(number: int, log: Path) -> Any:
        """The third reading of one partition, in the second pass, kills its worker."""
        if number == 2 and log.parent.exists():
            with log.open("a") as file:
                file.write(f"{os.getpid()}\n")
            if len(log.read_text().split()) == 3:
                os.kill(os.getpid(), signal.SIGKILL)
        return frame[50_000 * number :][:50_000]

    def fit(log: Path) -> downslope.Fit:
        return downslope.fit(DECAY, dd.from_map(read, range(4), log=log, meta=frame[:0]))

    calm, disturbed = fit(tmp_path / "absent" / "log"), fit(tmp_path / "log")
    readers = (tmp_path / "log").read_text().split()
    assert len(readers) > 3 and readers[2] not in readers[3:]
    assert (disturbed.params, disturbed.stderr) == (calm.params, calm.stderr)
    client.wait_for_workers(2)


def test_a_partition_that_changes_is_named(frame: Any, tmp_path: Path) -> None:
    def read(number: int) -> Any:
        part, mark = frame[50_000 * number :][:50_000], tmp_path / str(number)
        seen = mark.exists()
        mark.touch()
        return part[1:] if seen and number == 3 else part

    with pytest.raises(downslope.InputError, match="partition 3 changed between passes"):
        downslope.fit(DECAY, dd.from_map(read, range(4), meta=frame[:0]))


def test_a_bad_value_is_named(frame: Any) -> None:
    bad = frame.assign(s=frame.s.where(frame.index != 60_005, -1.0))
    with pytest.raises(downslope.InputError, match='row 5 of partition 1, column "s": a standard'):
        downslope.fit(DECAY, spread(bad, 60_000), sigma="s")
    bad = frame[:30].assign(y=["1"] * 25 + ["one"] * 5)
    with pytest.raises(downslope.InputError, match='partition 1: row 5, column "y"'):
        downslope.fit(DECAY, spread(bad, 20))


@pytest.mark.parametrize("kind", ["int32", "str", "category"])
def test_groups_are_spread_over_the_workers(frame: Any, kind: str) -> None:
    wells = frame[::10].reset_index(drop=True)
    wells["well"] = np.random.default_rng(2).integers(0, 40, len(wells))
    wells["x"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(wells.x, "h").dt.round("ms")
    wells.loc[wells.well == 7, "y"] = np.nan
    wells["well"] = wells.well.astype(kind)
    keywords: dict[str, Any] = {
        "by": "well",
        "sigma": "s",
        "fix": {"c": 1},
        "start": {"a": 2, "k": 1},
    }
    fits: list[Any] = [
        downslope.fit(DECAY, data, **keywords) for data in (spread(wells, 0, 900, 9000), wells)
    ]
    got, wanted = fits
    # Each of the two aims to stop within 1e-8 of the minimum.
    np.testing.assert_allclose(list(got.params.values()), list(wanted.params.values()), rtol=2e-8)
    # A group's errors date from before its last step, whose length depends on its neighbours.
    pd.testing.assert_frame_equal(got.to_frame(), wanted.to_frame(), rtol=1e-5, atol=0)
    assert got.notes == wanted.notes and (got.status != "converged").sum() == 1


def test_a_group_s_notes_number_rows_as_the_whole_frame_does(frame: Any) -> None:
    wells = frame[:300].assign(well=np.arange(300) % 3, x=np.arange(300) - 200)
    fits = downslope.fit("y ~ a/x", spread(wells, 90, 150), by="well")
    assert "on row 200" in fits.group_notes[2][0]


def test_every_keyword_reaches_the_groups(frame: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse(*arguments: Any) -> None:
        raise LookupError(set(arguments[-1]))

    monkeypatch.setattr(downslope.Partitions, "_fit_groups", refuse)
    with pytest.raises(LookupError) as caught:
        downslope.fit(DECAY, downslope.Partitions(frame, lambda task: task(frame)), by="s", seed=1)
    named = set(inspect.signature(downslope.fit).parameters)
    assert caught.value.args[0] == named - {"formula", "data", "by", "sheet", "options"} | {"seed"}
