"""What the search's kernels are given, and what they write to."""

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
    """Query q wants the k nearest of the bags from `first` up to `stops[q]`."""

    bags: Bags
    first: int
    stops: Ints
    cutoffs: Floats  # the search lowers each to its k-th best distance; other threads may lower them too
    pending: Array  # by query: whether it is still to be searched
    k: int  # 0 for all within the cutoff
    ground: GroundCost


class Candidates(NamedTuple):
    """What a first stage yields. `bounds` has space for a multiple of 16 blocks."""

    bounds: Array  # uint16
    bags: Array  # uint32; if it is empty, they count up from the batch's `first`
    size: int


class Found(NamedTuple):
    """Bags near the queries: at least those of the k nearest texts, ties included."""

    queries: Array
    bags: Array
    distances: Floats
    counts: Ints  # by stage, how many texts got there; and last, how many bags were found


class FirstBuffers(NamedTuple):
    """The part of the workspace that the first stages use."""

    bounds: Array
    rows: Array  # of sums, for each query of a scan
    gains: Array  # the table of gains and caps
    rare_gains: Array  # 64 bytes that repeat through the rare words' part of that table
    terms: Array  # for a scan of one query
    tile: Array  # for a scan of many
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
    potentials: Array  # two rows of uint16, by lane
    minima: Array  # by block of candidates
    admitted: Ints
    found: Found
    queue: Heap
    best: Heap  # minus the k least distances
