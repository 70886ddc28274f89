"""The inputs, outputs and working memory of the search kernels."""

from typing import NamedTuple

from wordmover._search.kernels.radii import Circles
from wordmover._search.kernels.solving import ExactCosts
from wordmover._search.kernels.table import CostTable
from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._transport.kernels.exact import Bags, PairWorkspace
from wordmover._transport.kernels.greedy import GreedyWorkspace
from wordmover._transport.kernels.heap import Heap
from wordmover._transport.metrics import GroundCost


class Batch(NamedTuple):
    """A batch of queries. Query q searches the bags from `first` up to `stops[q]` for its k nearest texts."""

    bags: Bags
    first: int
    stops: Ints
    cutoffs: Floats  # the search lowers each to its k-th best distance; other threads may lower them too
    pending: Array  # by query: whether it is still to be searched
    k: int  # 0 asks for every text within the cutoff
    ground: GroundCost


class Candidates(NamedTuple):
    """The output of a first stage: a lower bound for each candidate. `bounds` has room for padding.

    The frontier pads it to a multiple of 16 blocks.
    """

    bounds: Array  # uint16
    bags: Array  # uint32; if empty, the candidates are consecutive bags from the batch's `first`
    size: int


class Found(NamedTuple):
    """Bags near the queries: at least those of the k nearest texts, ties included."""

    queries: Array
    bags: Array
    distances: Floats
    counts: Ints  # how many texts reached each stage, followed by the number of bags found


class FirstBuffers(NamedTuple):
    """The part of the workspace that the first stages use."""

    bounds: Array
    rows: Array  # a row of sums for each query of a scan
    gains: Array  # the table of gains and caps
    rare_gains: Array  # 64 bytes that repeat through the rare words' part of that table
    terms: Array  # each entry's gain, in a scan for one query
    tile: Array  # the sums of 64 bags, in a scan for many queries
    scales: Ints  # for each query of a scan: the base and the factor of its sums
    group: Ints  # the queries of a scan
    mean: Singles  # the query's centroid
    circles: Circles
    zeros: tuple[Array, Array]  # a table of gains, and sums by bag: both are zero between queries
    touched: Array  # the bags that postings reached
    tallies: Ints  # by bag, for a one-sided metric: zero between queries


class Workspace(NamedTuple):
    first: FirstBuffers
    cascade: Ints  # the address of the two-sided cascade, or 0 before `link_cascade`
    greedy: GreedyWorkspace
    pair: PairWorkspace
    exact: ExactCosts
    table: CostTable
    potentials: Array  # two rows of uint16, with one lane for each query word
    minima: Array  # the lowest bound in each block of candidates
    admitted: Ints  # the candidates that the frontier has just passed
    found: Found
    queue: Heap
    best: Heap  # the k smallest distances, negated so that the largest is on top
