"""The working memory of a search."""

import numpy as np

from wordmover._search.kernels.best_first import FOUND, STAGES
from wordmover._search.kernels.first_stages import LEAST_SAMPLE
from wordmover._search.kernels.frontier import BLOCK
from wordmover._search.kernels.product import CODE_ROW
from wordmover._search.kernels.radii import Circles
from wordmover._search.kernels.rough import allocate_rough
from wordmover._search.kernels.solving import ExactCosts
from wordmover._search.kernels.state import FirstBuffers, Found, Workspace
from wordmover._search.kernels.sums import LANES, RUN, TILE
from wordmover._search.kernels.table import NO_ROW, CostTable
from wordmover._support.arrays import round_up
from wordmover._support.scratch import aligned
from wordmover._transport.kernels.exact import allocate_pair
from wordmover._transport.kernels.greedy import allocate_greedy
from wordmover._transport.kernels.heap import allocate_heap
from wordmover._transport.kernels.simd import BYTES, SHORTS, SINGLES


def allocate_search(
    bags: int, words: int, longest: int, width: int, dimension: int, k: int, lanes: int, table_bytes: int
) -> Workspace:
    """Allocate the buffers of one search. A query has up to `width` words; a scan serves `lanes` queries."""
    longest = max(longest, LEAST_SAMPLE)
    cells = width * max(min(words, table_bytes // (2 * width)), longest)
    codes = aligned((SINGLES + width) * round_up(dimension, CODE_ROW), np.int16)
    table = CostTable(
        costs=aligned(cells, np.uint16),
        words=np.empty(words + 1, np.uint32),
        rows=np.full(words, NO_ROW, np.uint32),
        is_rough=np.empty(words, np.uint8),
        refined=np.empty(longest + 1, np.uint32),
        sizes=np.zeros(3, np.int64),
        codes=codes,
        rough=allocate_rough(width, dimension),
        norms=np.empty(width, np.float32),
        mass=np.empty(width, np.float32),
    )
    queries, numbers = np.empty((2, bags + FOUND), np.uint32)
    found = Found(queries, numbers, np.empty(len(queries)), np.zeros(STAGES + 1, np.int64))
    kept = longest + min(3 * longest + 256, 1024)  # how many words have their exact costs cached
    pair = allocate_pair(kept, width, longest * width, dimension)._replace(table=np.empty(kept * width))
    exact = ExactCosts(np.empty(kept, np.uint32), np.zeros(words, np.uint32), np.zeros(1, np.int64))
    potentials = aligned(2 * width, np.uint16)
    minima = np.empty(bags // BLOCK + 2 * SHORTS, np.uint16)
    admitted = np.empty(bags, np.int64)
    queue = allocate_heap(bags)
    best = allocate_heap(k)

    # Rows a multiple of 4 kB apart would evict each other from the cache.
    row_length = round_up(bags, 4096) // 2 + 3 * BYTES
    row_count = lanes if lanes > 1 else 0
    first = FirstBuffers(
        gains=aligned(2 * round_up(words, BYTES) * lanes, np.uint8),
        bounds=aligned(round_up(bags, SHORTS * BLOCK), np.uint16),
        rows=aligned(row_count * row_length, np.uint16).reshape(row_count, row_length),
        terms=aligned(RUN + longest + SHORTS, np.uint16),
        tile=aligned(TILE * LANES, np.uint16),
        scales=np.empty((LANES, 2), np.int64),
        rare_gains=np.zeros(2 * LANES, np.uint8),
        mean=np.empty(dimension + SINGLES, np.float32),
        circles=Circles._make([*np.empty((5, width)), *np.empty((4, width), np.int64), allocate_heap(width)]),
        group=np.empty(LANES, np.int64),
        zeros=(np.zeros(2 * words, np.uint8), np.zeros(bags + SHORTS, np.uint16)),
        touched=np.empty(max(bags + BYTES, longest), np.uint32),
        tallies=np.zeros(bags, np.int64),
    )
    cascade = np.zeros(1, np.int64)
    greedy = allocate_greedy(longest)
    return Workspace(
        first, cascade, greedy, pair, exact, table, potentials, minima, admitted, found, queue, best
    )
