"""Two sentences on a map of common words. Usage: python word_map.py [FOLDER]"""

import sys
from pathlib import Path

import wordmover as wm
from wordmover import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

mover = wm.Mover(metric="wmd", weighting="uniform", stop_words="en")  # as in Kusner et al., 2015
plan = mover.explain("Obama speaks to the media in Illinois", "The President greets the press in Chicago")

print(f"Word Mover's Distance: {plan.distance:.4f}")
for word in plan.source_words:
    print(f"{word.text} -> {word.partner}")

plots.word_map(plan).savefig(folder / "word_map.png")
plots.word_map(plan, solve_in_projection=True).savefig(folder / "word_map_flat.png")
