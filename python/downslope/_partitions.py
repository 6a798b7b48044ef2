"""Data that stays in the partitions of some other system."""

from collections.abc import Callable, Iterable
from typing import Any

from ._errors import InputError
from ._native import Task


class Share(dict[Any, Any]):
    """Columns of some of a table's rows, with the scales of its dates and those rows' numbers."""

    origin: tuple[bytes, Any]


class Partitions:
    """Data for `fit` whose rows are held by Spark, Ray or the like. A Dask frame needs no wrapping.

    columns: the names of the table's columns.
    reduce: takes a Task, calls it on every partition, and returns the results added up with `+`,
        in any grouping. Tasks and results can be pickled.
    """

    __module__ = "downslope"

    def __init__(self, columns: Iterable[Any], reduce: Callable[[Task], Any]) -> None:
        self.columns = list(columns)
        self.reduce = reduce

    def _fit_groups(
        self, formula: str, used: list[int], by: int, scales: bytes, keywords: dict[str, Any]
    ) -> tuple[Any, list[tuple[Any, list[int]]]]:
        """The groups' labels, and each share of the fits with the places of its groups."""
        raise InputError("`by` needs a Dask frame; on other partitions, call `fit` for each group")
