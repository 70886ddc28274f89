"""The jobs on pandas, Polars and Arrow tables."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import read_pairs
from oracles import make_texts, make_vectors

import wordmover as wm

KINDS = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
MESSAGES = {
    "text": [
        "Take 2 tablets",
        "My card is lost",
        "take 2 tablets!",
        "Take 8 tablets",
        "<b>my card</b> is lost",
    ],
    "day": [date(2024, 3, number) for number in range(1, 6)],
}
OURS = {"id": [7, 8, 9], "name": ["Sony SBV40S speaker", "Canon EOS 450D camera", "Garden hose"]}
THEIRS = {
    "id": [*"abc"],
    "name": ["Sony SBV41S speaker", "CANON eos-450d", "SONY SB-V40S"],
    "price": [50, 300, 40],
}


def column(table, name):
    return table[name].to_pylist() if isinstance(table, pa.Table) else table[name].to_list()


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_each_job_gives_back_the_callers_type(make):
    table = make(MESSAGES)
    found = wm.deduplicate(table, text="text")
    joined, hits = wm.join(make(OURS), make(THEIRS), on="name"), wm.search(table, "I lost my card", k=1)
    for result in (found.kept, found.dropped, found.spared, found.groups, joined.table, hits.table):
        assert type(result) is type(table)
    assert (column(found.dropped, "day"), column(found.dropped, "duplicate_of")) == ([date(2024, 3, 3)], [0])
    assert column(joined.table, "price")[:2] == [40, 300]
    assert column(hits.table, "day") == [date(2024, 3, 2)]
    assert wm.Index.from_table(table).get([1]) == [(1, "My card is lost", {"day": date(2024, 3, 2)})]


def test_pandas_keeps_its_index_and_its_column_types():
    table = pd.DataFrame(MESSAGES, index=pd.Index([*"vwxyz"], name="key")).assign(
        team=pd.Categorical([*"ababa"], ordered=True),
        count=pd.array([1, None, 3, 4, 5], "Int8"),
        seen=pd.date_range("2024-01-01", periods=5, tz="Europe/Rome"),
        thing=[object() for _ in range(5)],
    )
    found = wm.deduplicate(table, text="text")
    pd.testing.assert_frame_equal(found.kept, table.drop("x"))
    assert found.duplicate_of == {"x": ("v", 0.0)}
    joined = wm.join(table, pd.DataFrame({"text": ["take two tablets"], "dose": [2]}), on="text").table
    pd.testing.assert_frame_equal(joined[table.columns], table)


def test_polars_keeps_its_column_types():
    table = pl.DataFrame(MESSAGES).with_columns(
        team=pl.Series([*"ababa"], dtype=pl.Enum(["b", "a"])),
        count=pl.Series([1, None, 3, 4, 5], dtype=pl.Int8),
    )
    assert wm.deduplicate(table, text="text").kept.equals(table[[0, 1, 3, 4]])
    assert wm.deduplicate(table, text="text").kept.schema == table.schema


def test_a_result_has_its_next_steps():
    joined = wm.join(pd.DataFrame(OURS), pd.DataFrame(THEIRS), on="name", max_distance=0.6)
    assert joined.table.matched.tolist() == [True, True, False]
    assert joined.score([(7, "c"), (8, "a")]).chosen[1:4] == (2, 0.5, 0.5)
    assert "SB-V40S" in joined._repr_html_()
    found = wm.deduplicate(pd.DataFrame(MESSAGES), text="text", max_distance=1, ignore="all")
    assert (len(found.kept), len(found.rethreshold(0).kept)) == (1, 4)
    for shown in (found, found.bands()):
        assert "&lt;b&gt;my card" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()


def test_an_executor_changes_no_result():
    vectors = make_vectors()
    left, right = (pa.table({"text": list(map(" ".join, make_texts(vectors, 60, seed)))}) for seed in (0, 1))
    jobs = [
        lambda **options: wm.deduplicate(left, max_distance=0.3, ignore="all", **options).dropped,
        lambda **options: (
            wm.deduplicate(left, against=right, max_distance=0.3, ignore="all", **options).dropped
        ),
        lambda **options: wm.join(left, right, one_to_one=True, **options).table,
    ]
    with ThreadPoolExecutor(2) as executor:
        for job in jobs:
            expected = job(mover=wm.Mover(vectors))
            assert len(expected)
            assert job(mover=wm.Mover(vectors), executor=executor) == expected


def test_a_saved_mover_gives_the_same_distances(tmp_path):
    vectors = make_vectors()
    texts = make_texts(vectors, 20)
    mover = wm.Mover(vectors, metric="relevance", weighting="idf", stop_words=["w9"], ceiling=0.5).fit(texts)
    mover.save(tmp_path / "first")
    loaded = wm.Mover.load((tmp_path / "first").rename(tmp_path / "moved"))
    assert loaded.recipe == mover.recipe
    assert np.array_equal(loaded.matrix(texts), mover.matrix(texts))
    with pytest.raises(FileExistsError):
        mover.save(tmp_path)
    with pytest.raises(FileNotFoundError):
        wm.Mover.load(tmp_path / "first")


@pytest.mark.filterwarnings("ignore:.*took line 3 as the header")
def test_a_workbook_is_read_with_its_types_and_by_its_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.title, path = "Pets", tmp_path / "pets.xlsx"
    rows = [
        ["Our pets"],
        [],
        ["id", "text", "legs", "seen"],
        ["007", "A dog runs", 4, datetime(2024, 3, 5, 9)],
    ]
    for row in [*rows, [], ["008", "A bird sings", None, datetime(2024, 3, 6, 9)]]:
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(path)
    expected = [
        {"id": "007", "text": "A dog runs", "legs": 4, "seen": datetime(2024, 3, 5, 9)},
        {"id": "008", "text": "A bird sings", "legs": None, "seen": datetime(2024, 3, 6, 9)},
    ]
    assert wm.read_table(path).to_pylist() == expected
    book.create_sheet("Notes").append(["text"])
    book.save(path)
    with pytest.raises(wm.OptionError, match=r"Pets.*Notes"):
        wm.read_table(path)
    assert wm.read_table(path, sheet="pets").to_pylist() == expected
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ValueError, match=r"pets\.xlsx"):
        wm.read_table(path)


def test_a_join_keeps_the_right_tables_index():
    ours, theirs = pd.DataFrame(OURS), pd.DataFrame(THEIRS).rename(columns={"id": "sku"})
    joined = wm.join(ours[:2], theirs.set_index("sku"), right_id="sku", outer=True)
    assert joined.table.sku.tolist() == ["c", "b", "a"]
    assert read_pairs(pd.DataFrame({"a": [7], "b": ["c"]}), ours, theirs.set_index("sku")) == {(7, "c"): True}
    assert wm.join(ours[:2], theirs[::-1]).table.index_right.tolist() == [2, 1]
    assert wm.join(ours[:2], theirs.set_index(["sku", "price"])).table.price.tolist() == [40, 300]
    both = wm.join(ours[:2].set_index("id"), pd.DataFrame(THEIRS).set_index("id")).table.reset_index()
    assert (both.id.tolist(), both.id_right.tolist()) == ([7, 8], ["c", "b"])
    assert "index_right" not in wm.join(ours[:2], theirs).table


@pytest.mark.parametrize("first", [0, 101])
def test_a_parquet_files_index_is_not_taken_for_its_text(tmp_path, first):
    index = pd.RangeIndex(first, first + 5, name="ticket")
    pd.DataFrame({"complaint": MESSAGES["text"]}, index).to_parquet(tmp_path / "all.parquet")
    assert first + 2 in wm.deduplicate(tmp_path / "all.parquet").duplicate_of


def test_ids_that_pandas_saved_as_a_range_come_through(tmp_path):
    pd.DataFrame(MESSAGES, pd.RangeIndex(101, 106, name="id")).to_parquet(tmp_path / "all.parquet")
    found = wm.deduplicate(tmp_path / "all.parquet", "text")
    wm.write_table(found.kept, tmp_path / "kept.parquet")
    assert found.duplicate_of[103][0] == 101
    assert pd.read_parquet(tmp_path / "kept.parquet").index.tolist() == found.keep


MIDNIGHT = pd.Timestamp("2024-03-01", tz="Asia/Tokyo")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("SW1A 1AA", "sw1a1aa"),
        (Decimal("20.00"), 20.0),
        (Decimal("2.50"), "2.50"),
        (MIDNIGHT, MIDNIGHT.tz_convert("UTC")),
        (MIDNIGHT, date(2024, 3, 1)),
        ("9999-12-31T23:59:59-05:00",) * 2,
    ],
)
def test_a_block_is_the_same_however_it_is_written(ours, theirs):
    left, right = (pd.DataFrame({"name": ["lamp"], "key": [key]}) for key in (ours, theirs))
    assert wm.join(left, right, block="key").table.matched.tolist() == [True]


def test_blocks_that_agree_only_in_being_missing_are_refused():
    left, right = (pd.DataFrame({"name": ["lamp", "desk"], "land": [key, None]}) for key in ("US", "USA"))
    with pytest.raises(wm.OptionError, match=r"'us'.* and .*'usa'"):
        wm.join(left, right, block="land")


def test_a_workbook_with_merged_cells_and_ids_of_two_kinds(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in [
        ["Bikes"],
        [],
        ["id", "town", "text"],
        [1, "Leeds", "red bike"],
        ["2a", None, "blue bike"],
        [3, None, "bike"],
    ]:
        sheet.append(row)
    sheet.merge_cells("A1:C2")
    sheet.merge_cells("B4:B5")
    book.save(path := tmp_path / "bikes.xlsx")
    with pytest.warns(wm.WordMoverWarning, match="took line 3 as the header"):
        (hits,) = wm.search(path, "bike", where={"town": "Leeds"}).hits
    assert sorted(hit.id for hit in hits) == ["1", "2a"]


def test_tables_that_a_job_cannot_use_say_why():
    pairs = pd.DataFrame({"text_a": ["a dog"], "text_b": ["a puppy"], "score": [1.0]})
    for job in (wm.score, wm.evaluate.pairs):
        with pytest.raises(ValueError, match="no pairs"):
            job(pairs[:0])
    with pytest.raises(wm.OptionError, match=r"has the id 7 twice.*number its rows"):
        wm.deduplicate(pd.concat([pd.DataFrame(OURS)] * 2), "name")
    with pytest.raises(ValueError, match="dates or times"):
        wm.Piles(pd.to_datetime(["2024-03-01", None]))


@pytest.mark.parametrize("kind", [pd.Series, pl.Series, np.array, iter, tuple])
def test_queries_may_be_any_iterable(kind):
    found = wm.search(pd.DataFrame(OURS), kind(["a hose", "a camera"]), 1)
    assert found.table.id.tolist() == [9, 8]


def test_filters_on_a_csv_file(tmp_path):
    (path := tmp_path / "bikes.csv").write_text("text,owner,price\nred bike,Ann,80\nblue bike,,120\n")
    index = wm.Index.from_table(path)
    assert [hit.id for hit in index.search("bike", where={"owner": None})] == [1]
    assert [hit.id for hit in index.search("bike", where={"owner": {"$ne": None}})] == [0]
    with pytest.warns(wm.WordMoverWarning, match="No cell of column 'price' is '<100'"):
        assert index.search("bike", where=["price=<100"]) == []


def test_adding_a_filtered_frame_says_where_its_ids_come_from():
    table = pd.DataFrame({"text": MESSAGES["text"]})
    with pytest.raises(wm.OptionError, match="reset_index"):
        wm.Index.from_table(table).add_table(table[1:])
