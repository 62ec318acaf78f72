"""same_values.py FOLDER...: fail unless each has the same files, with the same rows in order.

Engines may differ in how they write a value: in its quotes, trailing zeros or physical type.
"""

import sys
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from flows_polars import CUSTOMERS, ORDERS

TYPES = {
    **ORDERS,
    **CUSTOMERS,
    "order_date": pl.Date(),
    "shipped_at": pl.Datetime("us"),
    "net": pl.Decimal(18, 4),
    "label": pl.String(),
    "total": pl.Decimal(18, 2),
    "orders": pl.Int64(),
    "mean_quantity": pl.Float64(),
}


def read(path: Path) -> pl.DataFrame:
    is_csv = path.suffix == ".csv"
    frame = pl.read_csv(path, schema_overrides=TYPES) if is_csv else pl.read_parquet(path)
    typed = frame.select(pl.col(name).cast(TYPES[name]) for name in frame.columns)
    # An empty field is an empty string to SSIS, and NULL to the others.
    return typed.with_columns(pl.col(pl.String).fill_null(""))


def main() -> None:
    first, *others = map(Path, sys.argv[1:])
    names = sorted(path.name for path in first.iterdir())
    if not names or any(sorted(path.name for path in other.iterdir()) != names for other in others):
        sys.exit("the engines wrote different files")
    for name in names:
        expected = read(first / name)
        for other in others:
            assert_frame_equal(read(other / name), expected, rel_tol=1e-12, abs_tol=0)


if __name__ == "__main__":
    main()
