"""Fuzz the table readers with Atheris (`pip install atheris`). Not part of CI.

    python benchmarks/fuzz_tables.py -max_total_time=600

Within 10 seconds, each input must give a table or an error that names its file. A table is then written in
one of the output formats. An input's first two bytes choose the reader and its options. The arguments go to
libFuzzer.
"""

import gzip
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import pyarrow as pa
import pyarrow.parquet as pq

with atheris.instrument_imports(include=["wordmover._io"]):
    from wordmover._evaluation.judgements import read_judgements, read_texts_by_id
    from wordmover._tables.arrow import rows_of
    from wordmover._tables.corpus import open_corpus
    from wordmover._tables.opening import open_table
    from wordmover._tables.option_files import read_stop_words, read_weights
    from wordmover._tables.piles import read_piles
    from wordmover._tables.text_pairs import open_pairs, read_aligned
    from wordmover.tables import TableFile, write_table


def parquet_sample() -> bytes:
    columns = {
        "id": pa.array([2**64 - 1, 1], pa.uint64()),
        "text": ["a dog", None],
        "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
        "map": pa.array([[("k", 1.5)], None], pa.map_(pa.string(), pa.float32())),
    }
    pq.write_table(pa.table(columns), sink := pa.BufferOutputStream(), compression="none")
    return sink.getvalue().to_pybytes()


SAMPLES = {
    "a.csv": b'sep=;\r\nTitle\r\n;id;text;x;word;weight\r\n0;\'-a;"b ""c""\nd";1,5;e;2\r\n',
    "a.tsv": b'query-id\tcorpus-id\tscore\ttext\ta\tb\n1\t2\t3\t"c\td\te"\n4\t5\t6\t"f"\tg\th\n',
    "a.jsonl": b'{"id": 1, "text": "a\\ud83d", "x": [1.5, {"b": null}]}\n"c"\n',
    "a.json": b'[{"id": "a", "text": "b", "x": 1e3},\n {"id": "c", "y": true}]',
    "a.parquet": parquet_sample(),
    "a.txt": b"<DOC><DOCNO>1</DOCNO>a dog</DOC>\n<top><num>2<title>b</top>\r\n",
    "a.gz": gzip.compress(b"1 0 2 1\n1 0 3 0\n", mtime=0),
    "shards/part-00001": b"id,Text,x\n2,b,3\n",
}
OUTPUTS = "out.csv", "out.tsv", "out.jsonl", "out.parquet"
READERS = (
    lambda file: (open_corpus(file).texts, open_corpus(file).ids),
    lambda file: open_corpus(file, ["1", "2"], "").texts,
    lambda file: open_pairs(file, None),
    lambda file: read_aligned([file, file], None),
    lambda file: read_piles(file, file),
    lambda file: read_texts_by_id(file, None, "text"),
    read_judgements,
    lambda file: (read_weights(file.path), read_stop_words(file.path)),
)


def check(folder: Path, data: bytes) -> None:
    if len(data) < 2:
        return
    path = folder / list(SAMPLES)[data[0] % len(SAMPLES)]
    path.write_bytes(data[2:])
    path = path if path.parent == folder else path.parent
    file = TableFile(path, encoding="utf-16" if data[1] >= 240 else "utf-8", header=not data[1] & 4)
    try:
        READERS[data[0] // len(SAMPLES) % len(READERS)](file)
    except (ValueError, IsADirectoryError) as error:
        if str(path) not in str(error):
            raise
    try:
        table = open_table(file, usual=["id", "text"])
        rows = list(rows_of(table.arrow))
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return
    assert len(rows) == len(table)
    if not table.columns:
        return
    output = folder / OUTPUTS[data[1] % len(OUTPUTS)]
    write_table(table.arrow, output)
    if output.suffix in (".jsonl", ".parquet"):  # the others skip empty rows
        assert len(open_table(output)) == len(table)


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("seeds", "shards"):
            (folder / part).mkdir()
        (folder / "shards/part-00000").write_text("id,text\n1,a\n")
        for kind, sample in enumerate(SAMPLES.values()):
            for reader in range(len(READERS)):
                choice = bytes([reader * len(SAMPLES) + kind, reader])
                (folder / "seeds" / choice.hex()).write_bytes(choice + sample)
        atheris.Setup([*sys.argv, "-timeout=10", str(folder / "seeds")], lambda data: check(folder, data))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
