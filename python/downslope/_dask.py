"""Fits a Dask frame where its partitions are. Dask does all the scheduling and the sending."""

import functools
import operator
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
from dask.delayed import delayed

from . import _native
from ._columns import keys, library_of
from ._partitions import Partitions, Share

# How many results each node of the tree merges.
BRANCHES = 8
# A column for each row's number, which a shuffle would lose.
PLACE = "(place)"

_OBJECTS = pd.Series(dtype=object)


class Frame(Partitions):
    def __init__(self, frame: Any) -> None:
        if library_of(frame._meta) != "pandas" or frame.ndim != 2:
            raise TypeError(f"Dask data must be a DataFrame, not {type(frame).__name__}")
        super().__init__(keys(frame._meta), self._reduce)
        self._frame = frame

    def _only(self, columns: list[Any]) -> Any:
        """Choosing columns first lets Dask leave the others unread."""
        in_index = any(key not in self._frame.columns for key in columns)
        return (self._frame.reset_index() if in_index else self._frame)[
            list(dict.fromkeys(columns))
        ]

    def _reduce(self, task: _native.Task) -> Any:
        frame = self._only([key for key in self.columns if str(key) in task.columns])
        nodes = frame.map_partitions(_run, task, meta=_OBJECTS).to_delayed()
        while len(nodes) > 1:
            starts = range(0, len(nodes), BRANCHES)
            nodes = [delayed(_merge)(*nodes[start : start + BRANCHES]) for start in starts]
        return nodes[0].compute().iloc[0]

    def _fit_groups(
        self, formula: str, used: list[int], by: int, scales: bytes, keywords: dict[str, Any]
    ) -> tuple[Any, list[tuple[Any, list[int]]]]:
        frame = self._only([self.columns[place] for place in [*used, by]])
        firsts = np.cumsum([0, *frame.map_partitions(len).compute()])
        frame = frame.map_partitions(_number, firsts, meta=frame._meta.assign(**{PLACE: 0}))
        job = functools.partial(
            _fit_share, formula, self.columns, self.columns[by], scales, keywords
        )
        shares = frame.shuffle(on=[self.columns[by]], ignore_index=True).map_partitions(
            job, meta=_OBJECTS
        )
        all_fits, all_labels = zip(*shares.compute(), strict=True)
        labels = pd.concat(all_labels).sort_index()
        places = [labels.index.get_indexer(own.index).tolist() for own in all_labels]
        return labels, [pair for pair in zip(all_fits, places, strict=True) if pair[0] is not None]


def _boxed(result: Any) -> Any:
    """What a function of a partition returns must itself be a frame or a series."""
    box = np.empty(1, object)
    box[0] = result
    return pd.Series(box)


def _run(partition: Any, task: _native.Task, partition_info: Any = None) -> Any:
    return _boxed(task(partition, f"partition {partition_info['number']}"))


def _merge(*boxes: Any) -> Any:
    return _boxed(functools.reduce(operator.add, (box.iloc[0] for box in boxes)))


def _number(partition: Any, firsts: Any, partition_info: Any = None) -> Any:
    first = firsts[partition_info["number"]]
    return partition.assign(**{PLACE: np.arange(first, first + len(partition), dtype=np.int64)})


def _fit_share(
    formula: str, header: list[Any], by: Any, scales: bytes, keywords: dict[str, Any], rows: Any
) -> Any:
    """The fits of the groups in `rows`, and their labels by the place of each one's first row."""
    rows = rows.set_index(PLACE).sort_index()
    labels = rows[by].dropna().drop_duplicates()
    if not rows.notna().all(axis=1).any():
        return _boxed((None, labels))
    # The columns that were left behind keep their names, so that the formula reads the same.
    share = Share((key, rows.get(key)) for key in header)
    share.origin = scales, np.ascontiguousarray(rows.index, np.uint64)
    return _boxed((_native.fit(formula, share, by=str(by), **keywords), labels))
