"""`wordmover search`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import (
    CorpusFlags,
    CorpusOrIndex,
    FileFlags,
    Html,
    SchedulerFlag,
    Split,
    encoding_flag,
    flag,
    is_index,
    text_argument,
)
from wordmover._cli.outputs import OutputFlags, check_paths, save_file
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import ROWS_ON_SCREEN, console, note, note_rest, say, show_json, show_table
from wordmover._support.text_tables import cell
from wordmover._support.wording import escape_controls

if TYPE_CHECKING:
    from rich.text import Text

    from wordmover._explanation.excerpts import Excerpt

_HITS = 10
# The relevance metric is suggested when a text has at least `_LONG_TEXT` distinct words, and at least
# `_LENGTH_RATIO` times as many as the median query.
_LENGTH_RATIO = 4
_LONG_TEXT = 10
_LONGEST_PIECE = 400  # the most characters shown of each piece of an excerpt, since a word can be very long
_BLOCK_BREAK = re.compile(r"\n\s*\n\s*|\n(?=\||[-*] )")  # a blank line, or the start of a row or an item


def search(
    path: CorpusOrIndex,
    query: Annotated[str | None, text_argument("QUERY", "A text, in quotes.")] = None,
    *,
    k: Annotated[
        int | None, flag("-k", "N", f"Hits per query. Default: {_HITS}, or all within --max-distance.", min=1)
    ] = None,
    max_distance: Annotated[float | None, Option(metavar="D", help="Only hits this near.")] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Filter by a column; also !=, <, <=, >, >=. Repeatable."),
    ] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help="Answer every query in this file.")] = None,
    split: Split = None,
    one_per: Annotated[
        str | None, flag("--one-per", "COLUMN", "Only the best hit for each value, such as each document.")
    ] = None,
    rerank: Annotated[
        int | None,
        flag("--rerank", "N", "Read the best N hits again in context. Try 20 for questions.", min=1),
    ] = None,
    phrase: Annotated[
        list[str] | None, flag("--phrase", "WORDS", "Only texts with these words in this order. Repeatable.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Show the word matches under each hit.")] = False,
    pruning: Annotated[bool, Option("--pruning", help="Show how many texts each bound ruled out.")] = False,
    html: Html = None,
    out: OutputFlags,
    scheduler: SchedulerFlag = None,
    files: CorpusFlags,
    query_column: Annotated[str | None, flag("--query-column", "NAME", "The column of --queries.")] = None,
    query_encoding: Annotated[
        str | None, flag("--query-encoding", "NAME", "The encoding of --queries, if not that of the corpus.")
    ] = None,
    recipe: RecipeFlags,
) -> None:
    """Find the texts nearest to a query, exactly.

    Example: wordmover search tickets.csv "my card was declined" -k 3
    """
    from wordmover._tables.corpus import open_corpus

    if (query is None) == (queries is None):
        raise ValueError("Give either a query, in quotes, or a file of them with --queries.")
    if queries is None and (scheduler or query_column or query_encoding):
        raise ValueError("--scheduler, --query-column and --query-encoding need --queries.")
    check_paths([path, queries, *recipe.paths()], [out.output], [html])
    is_stored = is_index(path)
    if is_stored:
        files.refuse_columns(path)
    corpus = None if is_stored else files.corpus(path)
    asked: Any = query
    if queries:
        # --format and --no-header describe the corpus. They apply to the queries only if it is an index.
        query_flags = files if is_stored else FileFlags()
        query_file = query_flags.file(queries, query_encoding or files.encoding)
        with encoding_flag("--query-encoding"):
            asked = open_corpus(query_file, query_column, option="query_text")
    with executor_at(scheduler) as executor:
        options: dict[str, Any] = {
            "split": split,
            "max_distance": max_distance,
            "where": where,
            "one_per": one_per,
            "rerank": rerank,
            "phrase": phrase,
            "explain": explain,
        }
        if k is None and max_distance is None:
            k = _HITS
        mover = None if is_stored else recipe.mover()
        searched = recipe.open(path) if is_stored else corpus
        found = wm.search(searched, asked, k, mover=mover, executor=executor, **options)
    _suggest_relevance(found, is_stored)
    counts = found.pruning() if pruning else {}
    if out.output:
        out.save(found.table, "hit")
    save_file(found.to_html, html)
    if out.as_json:
        show_json(found.to_dict() | ({"pruning": counts} if pruning else {}))
        return
    if not out.output and sys.stdout.isatty():
        _show(found, bool(queries))
    elif not out.output:
        out.pipe(found.table)
    if queries and (missed := found.hits.count([])) and (out.output or not sys.stdout.isatty()):
        note(
            f"Queries with no hit have no row: {missed:,} of {len(found.hits):,}. `wordmover match` keeps "
            "them."
        )
    if pruning:
        remaining = sum(counts.values())
        rows = []
        for stage, count in counts.items():
            remaining -= count
            rows.append([stage, f"{count:,}", f"{remaining:,}"])
        note("")
        show_table(["stage", "texts", "left"], rows, stderr=True)


def _suggest_relevance(found: "wm.Results", is_stored: bool) -> None:
    mover = found.index.mover
    if mover.recipe["metric"] not in ("wmd", "wrd"):
        return
    sizes = sorted(len(set(mover.tokenize(query))) for _, query in found.queries)
    query_words = sizes[len(sizes) // 2]
    text_words = found.index.info()["words_per_text"]
    if query_words > 0 and text_words >= max(_LENGTH_RATIO * query_words, _LONG_TEXT):
        remedy = "An index built with --metric relevance" if is_stored else "--metric relevance"
        note(
            f"A text has about {text_words:.0f} distinct words and a query {query_words}, "
            f"so each text pays for every word that the query lacks. {remedy} is made for that."
        )


def _show(found: "wm.Results", has_many: bool) -> None:
    for at, ((id, query), hits) in enumerate(zip(found.queries[:ROWS_ON_SCREEN], found.hits, strict=False)):
        if at:
            say()
        if has_many:
            say(f"Query {id}: {cell(query).plain}", "bold cyan")
        rows = []
        for hit in hits:
            explanation, excerpt = found._details(query, hit)
            text = _marked(excerpt) if excerpt else cell(hit.text)
            if explanation:
                text.append("\n").append(cell(explanation._brief(), "cyan"))
            rows.append([hit.distance, _id_and_place(hit), text])
        if rows:
            show_table(["distance", "id", "text"], rows)
        else:
            say("No hits.")
    note_rest(len(found.queries))


def _id_and_place(hit: "wm.Hit") -> Any:
    from wordmover._index.places import place_in_document

    place = place_in_document(hit)
    return cell(hit.id).append("\n").append(cell(place, "dim")) if place else hit.id


def _marked(excerpt: "Excerpt") -> "Text":
    """Return the excerpt with its matches in colour, or between asterisks if the terminal has no colour."""
    mark = "" if console().color_system else "**"
    text = cell("")
    for piece, match in excerpt.pieces:
        lines = [re.sub(r"\s+", " ", line) for line in _BLOCK_BREAK.split(piece)]
        shown = "\n".join(map(escape_controls, lines))
        if len(shown) > _LONGEST_PIECE:
            shown = shown[:_LONGEST_PIECE] + "…"
        text.append(f"{mark}{shown}{mark}" if match else shown, "bold yellow" if match else None)
    return text
