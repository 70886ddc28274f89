"""Move two piles into three holes. Usage: python five_piles.py [FOLDER]"""

import sys
from pathlib import Path

from matplotlib import pyplot

import wordmover as wm
from wordmover import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

piles = wm.Piles([(323, 117), (38, 342)], mass=[0.74, 0.26], labels=["A", "B"])
holes = wm.Piles([(323, 266), (57, 38), (76, 152)], mass=[0.23, 0.26, 0.51], labels=["X", "Y", "Z"])
plan = wm.move(piles, holes)

print(f"Earth Mover's Distance: {plan.cost:.2f}")
print(plan.to_frame().round(2).to_string(index=False))

figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 5), layout="constrained")
plots.piles(plan, ax=left)
plots.flow(plan, ax=right)
figure.savefig(folder / "five_piles.png")
