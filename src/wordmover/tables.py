"""Reading and writing users' files, as the jobs and the command do."""

from wordmover._io.corpus import THING_NAMES, Corpus, open_corpus
from wordmover._io.documents import read_document
from wordmover._io.judgements import beir_files
from wordmover._io.piles import moves_table, read_piles
from wordmover._io.reading import TableFile, read_table
from wordmover._io.words import read_ids, read_stop_words, read_weights
from wordmover._io.writing import Written, output_format, write_table
from wordmover._jobs.outputs import check_outputs
from wordmover._support.files import check_index_folder

__all__ = [
    "THING_NAMES", "Corpus", "TableFile", "Written", "beir_files", "check_index_folder", "check_outputs",
    "moves_table", "open_corpus", "output_format", "read_document", "read_ids", "read_piles",
    "read_stop_words", "read_table", "read_weights", "write_table",
]  # fmt: skip
