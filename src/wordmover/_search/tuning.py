"""The sizes and thresholds that decide how fast an index is. None of them changes a result.

Constants that are compiled into a kernel stand beside that kernel.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Segments. One is full at any of three sizes, which bounds the memory of a build and the cost of a merge.
    segment_entries: int = 25_000_000
    segment_vector_bytes: int = 1_000_000_000
    segment_context_bytes: int = 250_000_000
    # Postings and lists of near words cost more than they save in a smaller segment, or for fewer queries.
    shared_entries: int = 1500
    shared_queries: int = 500

    # Lists of near words.
    common_words: int = 32_768  # they make up about 95% of English text
    longest_list: int = 4096
    full_lists: int = 2304  # the lists of later, rarer words shrink with the square root of their rank
    list_root_length: int = 135_000  # the most for a list's length times that root: 180 MB in all
    products_per_text: int = 2_100_000  # so that lists take about as long to make as texts to tokenise
    texts_per_list: int = 30  # at most, since in a very large corpus each missing list costs a long product
    one_sided_list: int = 384  # few words have more neighbours than this within the ceiling of relevance
    lists_per_pass: int = 64
    threaded_code_bytes: int = 20_000_000  # a product with more codes than this is worth threads

    # Until the search's kernels are compiled, a process solves every pair, for up to so many costs in all.
    exhaustive_cells: int = 20_000_000  # which take about two seconds to solve

    # First stages. A query may read one posting in `postings_share`, and a few more; past that, a scan wins.
    postings_share: int = 10
    few_postings: int = 1000
    guess_postings: int = 20_000  # how many more a guess at the cutoff may read
    most_guessed_hits: int = 200  # a guess at more often fails, and its solves are then wasted
    tiny_vocabulary: int = 256  # the widest radii would hold all its words, so a scan excludes nothing
    near_copy: float = 0.07  # a batch that wants one hit for each query often finds it within this distance

    # The table of quantised costs.
    fine_words: int = 4096  # the commonest words fill most bags, so rough rows for them would loosen bounds
    table_bytes: int = 400_000_000  # a longer query computes its costs again for each bag

    # Tasks. The queries of one share the passes that make new lists; within a cutoff, few need any.
    task_queries: int = 128
    task_queries_within_cutoff: int = 256
    task_queries_for_pairs: int = 512
    remote_factor: int = 8  # a task for an executor is larger, to be worth sending
    long_cells: int = 20_000_000  # a search that may meet more costs runs on a thread, which Ctrl-C can stop
    one_sided_factor: int = 10  # a one-sided search runs no simplex, so it is as short with more costs
    most_shards: int = 8  # of a lone query; each repeats some of the work


ACTIVE = Tuning()  # tests replace it, so that a few hundred texts behave as millions do


def active() -> Tuning:
    return ACTIVE
