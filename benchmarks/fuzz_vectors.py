"""Fuzz the readers of vector files. Each input must give a store that opens, or an error that names the file.

    pip install atheris
    python benchmarks/fuzz_vectors.py CORPUS_FOLDER -max_total_time=600 -timeout=5

The options are libFuzzer's. It stops at the first crash, hang or warning, and saves that input.
"""

import gzip
import shutil
import struct
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["wordmover"]):
    from wordmover._models.static import store, vector_file

# Our own messages. Python's and NumPy's ValueErrors name no cause that a user could act on.
CLEAR = ("it ", "its ", "line ", "the vector of ", "this fastText ")


def seeds():
    numbers = np.arange(1, 11, dtype="<f4").tobytes()
    settings = struct.pack("<14id", 793712314, 12, 2, 5, 5, 1, 5, 1, 2, 1, 3, 3, 6, 100, 1e-4)
    entries = b"".join(word + struct.pack("<xqb", 5, 0) for word in (b"cat", "thé".encode()))
    plain = [
        b"2 2\ncat 1 2\nnew york 3e0 -4.5\n",
        b"\xef\xbb\xbfcat 1 2\r\n  .5 +5\r\n\r\ndog 3 nan\r\n",
        b"2 2\ncat " + numbers[:8] + b"\ndog " + numbers[8:16],
        b"1" * 5000 + b" 2\ncat 1 2\n",
        settings + struct.pack("<3i2q", 2, 2, 0, 10, -1) + entries + struct.pack("<?2q", 0, 5, 2) + numbers,
    ]
    return plain + [gzip.compress(content, compresslevel=0, mtime=0) for content in plain]


def check(content, scratch):
    source, folder = scratch / "vectors", scratch / "store"
    source.write_bytes(content)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        vector_file.convert_vector_file(source, folder)
    except ValueError as error:
        if not str(error).removeprefix(f"Cannot read vectors from {source}: ").startswith(CLEAR):
            raise
        return
    model = store.StoredVectors(folder)
    words = model.common_words(100, "en")
    vectors = model.vectors([*words, "unseen"])
    assert words
    assert model.undecodable or np.isfinite(vectors[:-1]).all()
    assert not np.isinf(vectors).any()


def main():
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, content in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(content)
    warnings.simplefilter("error")
    store.sync = lambda path: None  # waiting for the disk would take most of the time
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup(sys.argv, lambda content: check(content, Path(scratch)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
