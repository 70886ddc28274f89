"""Sizes past which input is refused at once. docs/guide.md lists them for users."""

from collections.abc import Iterator
from contextlib import contextmanager

from wordmover._support.errors import LimitError

LETTERS_IN_WORD = 1_000  # a longer word is unknown
WORDS_IN_TEXT = 1_000_000
DISTINCT_WORDS_IN_TEXT = 50_000
PROBLEM_CELLS = 200_000_000
PILES = 2_000_000  # per side, in a problem that has no cost matrix and is not solved by sorting
PAIRS_IN_MANY_DIMENSIONS = 100_000_000_000
MATRIX_CELLS = 500_000_000
SMALLEST, LARGEST = 1e-50, 1e50  # bounds on lengths and weights, so that their products fit in float64
CHARACTERS_IN_DIFF = 20_000_000  # of each document
DUPLICATE_PAIRS = 50_000_000
GROUP_PAIRS = 10_000_000  # pairs of distinct rows within the threshold
CANDIDATE_PAIRS = 20_000_000  # pairs of rows that a one-to-one match may need to prove its optimum
EXAMPLES_TIMES_CLASSES = 200_000_000  # of a classifier
REVIEW_ENTRIES = 20_000  # a review page lists only so many rows, and says so
LINE_BYTES = 64_000_000  # also limits anything else that is read whole, such as a row of many lines
JSON_ARRAY_CHARACTERS = 500_000_000
CELLS_IN_ROW = 1_000_000
CELLS_IN_WIDE_TABLE = 200_000_000
_WIDE_TABLE = 1_000  # a table with more columns than this is wide
UNZIPPED_BYTES = 2_000_000_000  # of a workbook
SPARSE_SHEET_CELLS = 2_000_000  # counted up to the last filled cell, in a sheet that is nearly all empty
DOCUMENT_BYTES = 300_000_000  # of an HTML, PDF or Word file
NESTING = 100

# The limits of the HTTP service.
BODY_BYTES = 1_000_000
BODY_SECONDS = 10
QUERY_CHARACTERS, COMPARED_CHARACTERS = 10_000, 20_000
HITS, EXPLAINED_HITS = 1_000, 100
EXPLAINED_CHARACTERS = 100_000  # the limit on a query's length times the number of explained hits
RERANKED_HITS = 100
PHRASES = 10
CONDITIONS = 100
OPEN_REQUESTS, OPEN_COSTLY_REQUESTS = 128, 32  # running or queued
WORK_SECONDS = 60  # from a request's arrival to its answer
CONNECTIONS = 400
HEADER_SECONDS = 10

_CELL_BYTES = 40  # memory per cell of a problem, for the costs, their copies and the flow


def check_problem(rows: int, columns: int) -> None:
    if rows * columns > PROBLEM_CELLS:
        raise LimitError(
            f"A problem of {rows:,} × {columns:,} piles is past the limit of {PROBLEM_CELLS:,} pairs. "
            "Merge nearby piles, or solve a sample. Far larger ones can be solved by `move` with a built-in "
            "cost, or from a sparse matrix of costs."
        )


def check_piles(rows: int, columns: int, *, prices_all_pairs: bool = False) -> None:
    """Raise LimitError if a problem is too large even for the solvers that store no cost matrix."""
    if max(rows, columns) > PILES:
        limit = f"{PILES:,} a side"
    elif prices_all_pairs and rows * columns > PAIRS_IN_MANY_DIMENSIONS:
        limit = f"{PAIRS_IN_MANY_DIMENSIONS:,} pairs in more than four dimensions"
    else:
        return
    raise LimitError(
        f"A problem of {rows:,} × {columns:,} piles is past the limit of {limit}. "
        "Merge nearby piles, or solve a sample."
    )


def check_dense(name: str, rows: int, columns: int) -> None:
    if rows * columns > PROBLEM_CELLS:
        raise LimitError(
            f"The {name} of {rows:,} × {columns:,} piles is past the limit of {PROBLEM_CELLS:,} cells in a "
            "dense matrix. Use sparse_flow, moves or to_frame()."
        )


def check_bytes(size: int, place: str, remedy: str) -> None:
    if size > LINE_BYTES:
        raise LimitError(f"{place} is past the limit of {LINE_BYTES:,} bytes. {remedy}")


def check_cells(rows: int, columns: int) -> None:
    if columns > _WIDE_TABLE and rows * columns > CELLS_IN_WIDE_TABLE:
        raise LimitError(
            f"A table with {columns:,} different keys is past the limit of {CELLS_IN_WIDE_TABLE:,} cells. "
            "Put the keys that differ from row to row into one object."
        )


def check_unzipped(size: int, name: str) -> None:
    if size > UNZIPPED_BYTES:
        raise LimitError(f"{name} is past the limit of {UNZIPPED_BYTES:,} bytes when it is unzipped.")


def check_document(size: int, name: str) -> None:
    if size > DOCUMENT_BYTES:
        raise LimitError(f"{name} is past the limit of {DOCUMENT_BYTES:,} bytes.")


def check_nesting(depth: int, place: str) -> None:
    if depth > NESTING:
        raise too_deep(place)


def too_deep(place: str) -> LimitError:
    return LimitError(
        f"{place} is past the limit of {NESTING} lists and objects inside one another. "
        "Flatten it, or store it as a text."
    )


def check_matrix(rows: int, columns: int) -> None:
    if rows * columns > MATRIX_CELLS:
        raise LimitError(
            f"A matrix of {rows:,} × {columns:,} distances is past the limit of {MATRIX_CELLS:,} in memory. "
            "Write it to a file with path= or `wordmover matrix`, or use Index.neighbors."
        )


@contextmanager
def solving(rows: int, columns: int) -> Iterator[None]:
    """Raise if a problem is too large. If the block runs out of memory, report how much it needs."""
    check_problem(rows, columns)
    try:
        yield
    except MemoryError:
        size = _CELL_BYTES * rows * columns / 1e9
        raise MemoryError(
            f"A problem of {rows:,} × {columns:,} piles needs about {size:.1f} GB, "
            "which is more memory than is free. Merge nearby piles, or solve a sample."
        ) from None
