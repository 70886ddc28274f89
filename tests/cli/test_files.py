"""Files as users bring them, through the whole command."""

import pyarrow as pa
import pyarrow.parquet as pq


def test_keep_writes_parquet_rows_unchanged(run):
    table = pa.table(
        {
            "text": ["the dog runs", "runs the dog", " rain falls "],
            "big": pa.array([2**64 - 1, 1, 2], pa.uint64()),
            "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int16())),
            "at": pa.array([1_700_000_000_123_456_789, 0, 1], pa.timestamp("ns")),
            "far": pa.array([300_000_000_000_000, 0, None], pa.timestamp("ms")),
            "single": pa.array([0.1, 0.2, 0.3], pa.float32()),
        }
    )
    pq.write_table(table, "in.parquet")
    run("duplicates in.parquet MODEL --max-distance 0.01 --keep out.parquet")
    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet").take([0, 2]))


def test_text_columns_are_joined(run, folder, oracle):
    (folder / "a.csv").write_text("id,name,description\n1,dog,runs\n2,cat,\n3,,rain falls\n")
    hits = run(
        "search a.csv puppy MODEL --text-column Name --text-column description --weighting uniform --json"
    ).json["hits"]
    assert {hit["id"]: hit["text"] for hit in hits} == {"1": "dog runs", "2": "cat", "3": "rain falls"}
    assert [hit["distance"] for hit in hits] == [oracle("puppy", hit["text"]) for hit in hits]
    assert {"name": "dog", "description": "runs"} in [hit["columns"] for hit in hits]
