"""Reading long PDF files, syncing 10,000 files, removing one text, and growing an index from three."""

import shutil
import subprocess
import sys
from xml.sax.saxutils import escape

import pypdfium2
from common import alone, arguments, best_of, header, one_thread, peak_megabytes, read_texts, row, timed
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate
from retrieval import read_collection
from wikipedia import sentences

import wordmover as wm
from wordmover._evaluation.retrieval import DEPTH, judge

FILES, SENTENCES_A_FILE = 10_000, 25


def bare_text(path):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


def read_pdf(path):
    (seconds, _), (bare_seconds, pages) = best_of(
        2, lambda: wm.tables.read_document(path), lambda: bare_text(path)
    )
    return len(pages), seconds, bare_seconds, seconds / bare_seconds, peak_megabytes()


def pdf(options):
    texts, styles = read_texts(options.data, "wikipedia/part-0"), getSampleStyleSheet()
    header("Pages of a PDF", "Seconds", "PDFium's bare text, s", "Ratio", "Peak memory, MB")
    for sections in (450, 4500):
        story = []
        for number in range(sections):
            story.append(Paragraph(f"Section {number + 1}", styles["Heading2"]))
            for start in range(24 * number, 24 * number + 24, 6):
                story.append(Paragraph(escape(" ".join(texts[start : start + 6])), styles["BodyText"]))
        SimpleDocTemplate(str(path := options.work / "long.pdf")).build(story)
        row(*alone(read_pdf, path))


def sync(options):
    """Each step opens the index afresh. Words are cached, which makes the first sync as short as can be."""
    texts, folder, path = sentences(options.data), options.work / "documents", options.work / "synced"
    for each in (folder, path):
        shutil.rmtree(each, ignore_errors=True)
    for number in range(FILES):
        (file := folder / str(number // 100) / f"{number}.md").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(" ".join(texts[number * SENTENCES_A_FILE :][:SENTENCES_A_FILE]))
    mover = wm.Mover(metric="relevance", threads=1)
    wm.Index.build(texts[: FILES * SENTENCES_A_FILE], mover).search("the kernels")
    wm.Index.build([], wm.Mover(metric="relevance", threads=1), split=100, path=path)

    def in_library():
        return wm.Index.open(path, threads=1).sync(folder)

    def edit():
        file.write_text(f"{file.read_text()} One more sentence.")

    command = [sys.executable, "-m", "wordmover", "index", "sync", path, folder, "--threads", "1"]
    (first, built), (same, unchanged) = timed(in_library), timed(in_library)
    edit()
    edited, changed = timed(in_library)
    edit()
    whole, _ = timed(subprocess.run, command, check=True, capture_output=True)
    assert (len(built.added), unchanged.unchanged, len(changed.changed)) == (FILES, FILES, 1)
    header("A sync of 10,000 files", "Seconds", "The first one's time, divided by it")
    for name, seconds in [("First", first), ("Nothing changed", same), ("One edit", edited)]:
        row(name, seconds, first / seconds)
    row("One edit, as a command with its start-up", whole, first / whole)


def removal(options):
    """Run it twice, so that the second run finds every word in the cache."""
    texts, path = sentences(options.data), options.work / "million"
    built, _ = timed(wm.Index.build, texts, wm.Mover(threads=1), path=path)
    removed = max(timed(wm.Index.open(path).remove, [id])[0] for id in (7, 500_000, len(texts) - 1))
    header("The million sentences", "Build, s", "The slowest of three removals, s", "Ratio")
    row("Words cached", built, removed, built / removed)


def growth(options):
    documents, queries, judged = read_collection(options.data, "scifact", "-test")
    mover = wm.Mover(metric="relevance")
    fresh, grown = wm.Index.build(documents, mover), wm.Index.build(documents[:3], mover)
    for start in range(3, len(documents), 250):
        grown.add(documents[start : start + 250])
    found = {name: index.search_many(queries, DEPTH) for name, index in [("Fresh", fresh), ("Grown", grown)]}
    assert found["Fresh"] == found["Grown"]
    header("SciFact", "nDCG@10", "Recall@100", "MRR@10")
    for name, hits in found.items():
        row(
            name,
            *(100 * each for each in judge(name, [[hit.id for hit in some] for some in hits], judged)[1:]),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pdf, sync, removal, growth)}
    options = arguments(__doc__, *parts, work=True)
    one_thread()
    for part in options.only:
        parts[part](options)
