"""Draw the chart of docs/benchmarks.md from its table of exact top-10 searches."""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = {"gensim": "#999999", "NumPy + POT": "#E69F00", "wordmover": "#0072B2", "faiss": "#CC79A7"}
LABELS = {"faiss": "faiss, on mean vectors"}


def read_rows():
    section = (DOCS / "benchmarks.md").read_text().partition("## Exact top-10 search")[2]
    lines = [line for line in section.splitlines() if line.startswith("|")]
    names, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(names, row, strict=True)) for row in rows if row[2:3] == ["WMD"]]


def draw(rows):
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    panels = figure.subplots(len(rows), sharex=True)
    for panel, row in zip(panels, rows, strict=True):
        milliseconds = [float(row[name].replace(",", "")) for name in COLOURS]
        labels = [LABELS.get(name, name) for name in COLOURS]
        bars = panel.barh(labels, milliseconds, color=list(COLOURS.values()), height=0.75)
        panel.bar_label(bars, [f"{row[name]} ms" for name in COLOURS], padding=4)
        panel.set_title(
            f"{row['Corpus']}, {row['Texts']} texts", loc="left", fontsize=10, weight="bold", pad=2
        )
        panel.set(xscale="log", xlim=(0.1, 5e5))
        panel.invert_yaxis()
        panel.spines[["top", "right", "bottom"]].set_visible(False)
        panel.tick_params(which="both", length=0, labelbottom=False)
    title = "One top-10 search on one thread, by exact WMD except for faiss (log scale)"
    figure.suptitle(title, x=0.01, ha="left")
    return figure


if __name__ == "__main__":
    draw(read_rows()).savefig(DOCS / "images/speed.png", dpi=130)
