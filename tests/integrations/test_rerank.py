import runpy
import sys
from pathlib import Path

from helpers import need


def test_reranking_lifts_the_paraphrase_above_shared_words(capsys, monkeypatch):
    need("rank_bm25")
    monkeypatch.setattr(sys, "argv", ["rerank_bm25.py"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/rerank_bm25.py"))
    before, after = capsys.readouterr().out.split("Re-ranked")
    assert "1. The parcel arrived late" in before
    assert "1. Our flight was delayed by fog." in after
