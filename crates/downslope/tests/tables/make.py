"""Writes the binary tables beside this file. Needs openpyxl and pyarrow."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def write_workbook(path: Path) -> None:
    book = openpyxl.Workbook()
    book.remove(book.active)
    sheets = {
        "About": [["Version", 2]],
        "Run 1": [
            [],
            ["Plate 7"],
            ["well", "day", "clock", "y"],
            [None, None, None, "mV"],
            ['A, "1"', date(2024, 2, 1), time(0, 1, 30), 1.234],
            ["B", date(2024, 2, 2), time(1, 0), "#N/A"],
            ["B", date(2024, 3, 1), time(12, 30), 0.1 + 0.7],
        ],
        "Run 2": [["x", "y"], [1, 2], [2, "#DIV/0!"], [3, 4]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_parquet(path: Path) -> None:
    start = datetime(2024, 2, 1, 9, tzinfo=UTC)
    columns = {
        "double": ([0.1, 2, -3.5], pa.float64()),
        "float": ([0.5, 2, -3.5], pa.float32()),
        "int": ([1, 2, -3], pa.int64()),
        "unsigned": ([1, 2, 4_000_000_000], pa.uint32()),
        "flag": ([True, False, True], pa.bool_()),
        "decimal": (
            [Decimal(d) for d in ("1.25", "0.1", "-300.07")],
            pa.decimal128(9, 2),
        ),
        "digits": (["1.234", "2", "-3"], pa.string()),
        "date": ([date(2024, 2, 1), date(2024, 2, 2), date(2024, 3, 1)], pa.date32()),
        "stamp": (
            [start + timedelta(seconds=s) for s in (0, 0.25, 60)],
            pa.timestamp("ns", "UTC"),
        ),
        "clock": ([time(0), time(0, 1, 30), time(1)], pa.time64("us")),
        "well": (["a", "b", "a"], pa.string()),
        "list": ([[1], [], [2, 3]], pa.list_(pa.int32())),
    }
    arrays = {name: pa.array([v[0], None, *v[1:]], kind) for name, (v, kind) in columns.items()}
    codecs = {"double": "snappy", "float": "zstd", "int": "gzip", "unsigned": "lz4"}
    pq.write_table(pa.table(arrays), path, compression=codecs, row_group_size=3, store_schema=False)


if __name__ == "__main__":
    write_workbook(Path(__file__).with_name("runs.xlsx"))
    write_parquet(Path(__file__).with_name("types.parquet"))
