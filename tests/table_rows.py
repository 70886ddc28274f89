"""Tables as plain rows."""

from wordmover import TableFile, write_table
from wordmover._tables.arrow import from_columns, rows_of
from wordmover._tables.opening import open_table


def opened(path, named=(), **reading):
    return open_table(TableFile(path, **reading), named=named, usual=["text", "id"])


def records(path, named=(), **reading):
    table = opened(path, named, **reading)
    return [dict(zip(table.columns, row, strict=True)) for row in rows_of(table.arrow)]


def cells(path, named=(), **reading):
    return [list(row.values()) for row in records(path, named, **reading)]


def stored_cells(path):
    return list(map(list, rows_of(opened(path).arrow, as_stored=True)))


def write_rows(path, columns, rows):
    return write_table(
        from_columns({name: [row[at] for row in rows] for at, name in enumerate(columns)}), path
    )
