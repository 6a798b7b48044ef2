"""A table of results."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray


class Listing(dict[str, NDArray[Any]]):
    """Arrays of one length by name, as a data frame's constructor takes them.

    notes: what a reader should know, such as that a solution lies outside the data.
    """

    def __init__(self, columns: Mapping[str, NDArray[Any]], notes: Sequence[str] = ()) -> None:
        super().__init__(columns)
        self.notes = list(notes)
