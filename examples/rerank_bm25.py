"""Re-rank what BM25 returned. It needs the package rank-bm25.

python examples/rerank_bm25.py ["a query"]
"""

import re
import sys
from pathlib import Path

from rank_bm25 import BM25Okapi

import wordmover as wm

CANDIDATES = 20  # of 60 texts; for a real corpus, take 100 or so


def terms(text):
    return re.findall(r"\w+", text.lower())


query = sys.argv[1] if len(sys.argv) > 1 else "the plane was late"
texts = Path(__file__).with_name("sample.txt").read_text(encoding="utf-8").splitlines()
bm25 = BM25Okapi([terms(text) for text in texts])
mover = wm.Mover()  # keep one for all queries: it remembers the words that it has embedded

candidates = bm25.get_top_n(terms(query), texts, CANDIDATES)
hits = wm.Index.build(candidates, mover).search(query, k=3)

print("BM25")
for rank, text in enumerate(candidates[:3], 1):
    print(f"  {rank}. {text}")
print("Re-ranked")
for rank, hit in enumerate(hits, 1):
    print(f"  {rank}. {hit.text} (distance {hit.distance:.3f}, BM25's rank {hit.id + 1})")
