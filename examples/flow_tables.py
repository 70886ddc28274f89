"""Two sentences in the full space, under both metrics. Usage: python flow_tables.py [FOLDER]"""

import sys
from pathlib import Path

import wordmover as wm
from wordmover import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

texts = "Obama speaks to the media in Illinois", "The President greets the press in Chicago"

for metric in ("wmd", "wrd"):
    plan = wm.Mover(metric=metric, weighting="uniform", stop_words="en").explain(*texts)
    print(f"{metric.upper()}: {plan.distance:.4f}")
    for table in ("flow", "cost"):
        print(plan.to_frame(table).rename_axis(index=None, columns=table).round(3), end="\n\n")
    plots.heatmaps(plan).savefig(folder / f"tables_{metric}.png")

# The default recipe keeps every word, and gives the common ones little mass.
plan = wm.Mover().explain(*texts)
plots.alignment(plan).figure.savefig(folder / "alignment.png", dpi=150)
plan.to_html(folder / "explanation.html")
