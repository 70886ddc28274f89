"""How many texts each lower bound spares an exact search. Usage: python pruning.py [FOLDER]"""

import sys
from pathlib import Path

from matplotlib import pyplot

import wordmover as wm

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

texts = Path(__file__).with_name("sample.txt").read_text(encoding="utf-8").splitlines()
index = wm.Index.build(texts)
query, k = "the president meets reporters", 3

for hit in index.search(query, k):
    print(f"{hit.distance:.4f}  {hit.text}")
counts = index.pruning(query, k)
for stage, count in counts.items():
    print(f"{stage:>12}: {count}")

figure, ax = pyplot.subplots(figsize=(7, 2.8), layout="constrained")
colors = ["#882255" if stage == "solved" else "#0072b2" for stage in counts]
ax.bar_label(ax.barh(list(counts), list(counts.values()), color=colors), padding=3)
ax.set_title(f"Where each of {len(texts)} texts left a search for the nearest {k}", loc="left", fontsize=11)
ax.set_xlabel("texts")
ax.invert_yaxis()
ax.spines[["top", "right"]].set_visible(False)
figure.savefig(folder / "pruning.png")
