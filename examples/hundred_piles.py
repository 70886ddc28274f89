"""Move 100 random piles into 100 random holes. Usage: python hundred_piles.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import wordmover as wm
from wordmover import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

random = np.random.default_rng(0)
piles = wm.Piles(random.uniform(0, 100, (100, 2)), mass=random.uniform(25, 100, 100))
holes = wm.Piles(random.uniform(0, 100, (100, 2)), mass=random.uniform(25, 100, 100))
plan = wm.move(piles, holes)

costliest = plan.moves[0]
print(f"Earth Mover's Distance: {plan.cost:.2f}, in {len(plan.moves)} moves")
print(
    f"Costliest: pile {costliest.source} to hole {costliest.target}, "
    f"{costliest.mass:.4f} x {costliest.distance:.2f} = {costliest.cost:.3f}"
)

figure, (left, right) = pyplot.subplots(1, 2, figsize=(12, 6), layout="constrained")
plots.flow(plan, ax=left)
plots.heatmap(plan, "cost", ax=right)
figure.savefig(folder / "hundred_piles.png")
