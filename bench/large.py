"""Times fits to more rows than memory may hold, and counts what a fit on Dask sends.

Usage: python bench/large.py FOLDER [--rows N] [--command PATH]

The data is written to FOLDER once, and takes about 35 bytes a row.
"""

import argparse
import json
import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

FORMULA = "y ~ a*exp(-k*x) + c"
TRUTH = {"a": 3.0, "k": 0.7, "c": 1.0}
LIKELIHOOD = "sum(log(s) + (y - a*exp(-k*x) - c)^2/(2s^2))"
FILES = 8
REPEATS = 3


def write(folder: Path, rows: int) -> None:
    """Sorted by x, which is the hard case both for a sample and for a block's factor."""
    import numpy as np
    import polars as pl

    for index in range(FILES):
        x = 5 * np.arange(index * rows // FILES, (index + 1) * rows // FILES) / rows
        noise = np.random.default_rng(index).normal(0, 0.1, len(x))
        frame = pl.DataFrame(
            {"x": x, "y": TRUTH["a"] * np.exp(-TRUTH["k"] * x) + TRUTH["c"] + noise}
        )
        frame.write_csv(folder / f"{index}.csv", float_precision=8)
        frame.write_parquet(folder / f"{index}.parquet", compression="snappy")


def fastest(run: Callable[[], Any]) -> tuple[float, Any]:
    def timed() -> tuple[float, Any]:
        began = time.perf_counter()
        result = run()
        return time.perf_counter() - began, result

    return min((timed() for _ in range(REPEATS)), key=lambda pair: pair[0])


def command(*words: Any) -> tuple[Any, float]:
    """The report, and the peak of resident memory in MB."""
    process = subprocess.Popen([*words, "--memory", "256M", "--json"], stdout=subprocess.PIPE)
    assert process.stdout
    report = json.load(process.stdout)
    return report, os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6


def check(found: dict[str, float], errors: dict[str, float]) -> None:
    assert all(abs(found[name] - true) < 4 * errors[name] for name, true in TRUTH.items()), found


def passes(notes: list[str]) -> str:
    return re.findall(r"\d+ pass\w*", " ".join(notes))[0]


def one_machine(folder: Path, program: str, kind: str) -> None:
    pattern = folder / f"*.{kind}"
    starts = ["--start", "a=1,k=1,c=0,s=1", "--errors"]
    for verb, words in [("fit", [FORMULA, pattern]), ("minimize", [LIKELIHOOD, pattern, *starts])]:
        seconds, (report, peak) = fastest(lambda: command(program, verb, *words))  # noqa: B023
        check(report.get("params") or report["point"], report["stderr"])
        print(f"{kind}, {verb}: {seconds:.2f} s, {peak:.0f} MB, {passes(report['notes'])}")


def plain_reads(folder: Path, kind: str) -> None:
    import polars as pl
    import pyarrow.dataset

    paths = sorted(folder.glob(f"*.{kind}"))
    scan: Any = pl.scan_csv if kind == "csv" else pl.scan_parquet
    readers = {
        "Polars": lambda: scan(paths).sum().collect(engine="streaming"),
        "PyArrow": lambda: sum(map(len, pyarrow.dataset.dataset(paths, format=kind).to_batches())),
        "cat": lambda: subprocess.run(["cat", *paths], stdout=subprocess.DEVNULL, check=True),
    }
    size = sum(path.stat().st_size for path in paths) / 1e9
    for name, read in readers.items():
        print(f"{kind}, {size:.1f} GB read by {name}: {fastest(read)[0]:.2f} s")


def cluster(folder: Path) -> None:
    import dask.dataframe
    import distributed

    import downslope
    from downslope._dask import Frame

    options: Any = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "threads_per_worker": 1,
    }
    with (
        distributed.LocalCluster(n_workers=2, **options) as workers,
        workers.get_client() as client,
    ):

        def moved() -> int:
            totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
            return int(sum(totals.values()))

        def measured(task: downslope.Task) -> Any:
            before, began = moved(), time.perf_counter()
            result = Frame(frame).reduce(task)
            seconds, between = time.perf_counter() - began, moved() - before
            sizes = [len(pickle.dumps(message)) for message in (task, result)]
            print(
                f"  {type(result).__name__}: {seconds:.2f} s, task {sizes[0]} B, "
                f"result {sizes[1]} B, {between} B between workers as Dask counts"
            )
            return result

        paths = sorted(map(str, folder.glob("*.parquet")))
        frame = dask.dataframe.read_parquet(paths, split_row_groups=40)
        for state in ["read in each pass", "persisted"]:
            print(f"Dask, {frame.npartitions} partitions, {state}:")
            seconds, fit = fastest(lambda: downslope.fit(FORMULA, frame))  # noqa: B023
            check(fit.params, fit.stderr)
            downslope.fit(FORMULA, downslope.Partitions(frame.columns, measured))
            print(f"  fit: {seconds:.2f} s, {passes(fit.notes)}")
            frame = frame.persist()
            distributed.wait(frame)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=200_000_000)
    parser.add_argument("--command", default="target/release/downslope")
    parser.add_argument("--only", choices=["write", "csv", "parquet", "reads", "dask"])
    arguments = parser.parse_args()
    folder, only = arguments.folder, arguments.only
    if only == "write":
        folder.mkdir(parents=True, exist_ok=True)
        return write(folder, arguments.rows)
    if not folder.exists():
        # A child's peak memory starts from its parent's, so this process stays small until then.
        subprocess.run(
            [sys.executable, __file__, folder, "--only", "write", "--rows", str(arguments.rows)],
            check=True,
        )
    for kind in ["csv", "parquet"]:
        if only in (None, kind):
            one_machine(folder, arguments.command, kind)
    for kind in ["csv", "parquet"] if only in (None, "reads") else []:
        plain_reads(folder, kind)
    if only in (None, "dask"):
        cluster(folder)


if __name__ == "__main__":
    main()
