"""`wordmover search`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from wordmover._cli.cluster import executor_at
from wordmover._cli.corpora import load_index, read_unless_stored
from wordmover._cli.flags import (
    AsJson,
    CorpusFlags,
    CorpusOrIndex,
    Html,
    Output,
    Scheduler,
    flag,
    text_argument,
)
from wordmover._cli.hits import Answers, Query
from wordmover._cli.outputs import check_paths, save_page, save_table
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.corpus import read_corpus
from wordmover._cli.tables.reading import Reading
from wordmover._cli.terminal import console, show_json, table
from wordmover._cli.where import parse_where

_HITS = 10
_MANY_QUERIES = 500  # fewer would not repay the lists of near words for a file


def search(
    path: CorpusOrIndex,
    query: Annotated[str | None, text_argument("QUERY", "A text, in quotes.")] = None,
    *,
    k: Annotated[
        int | None,
        Option(
            "-k", metavar="N", min=1, help=f"Hits a query. Default: {_HITS}, or all that are near enough."
        ),
    ] = None,
    max_distance: Annotated[float | None, Option(metavar="D", help="Only hits this near.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Only texts with this in a column. Repeatable.")
    ] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help="Answer every query in this file.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show the word matches under each hit.")] = False,
    pruning: Annotated[bool, Option("--pruning", help="Show how many texts each bound ruled out.")] = False,
    html: Html = None,
    output: Output = None,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
    files: CorpusFlags,
    query_column: Annotated[str | None, flag("--query-column", "NAME", "The column of --queries.")] = None,
    query_encoding: Annotated[
        str | None, flag("--query-encoding", "NAME", "The encoding of --queries, if not that of the corpus.")
    ] = None,
    recipe: RecipeFlags,
) -> None:
    """Find the texts nearest to a query, exactly."""
    if (query is None) == (queries is None):
        raise ValueError("Give either a query, in quotes, or a file of them with --queries.")
    if queries is None and (scheduler or query_column or query_encoding):
        raise ValueError("--scheduler, --query-column and --query-encoding need --queries.")
    check_paths([path, queries], tables=[output], others=[html])
    corpus = read_unless_stored(path, files)
    # --format and --no-header describe the corpus, unless that is a stored index.
    reading = replace(Reading() if corpus else files.reading, encoding=query_encoding or files.encoding)
    asked = _read_queries(queries, reading, query_column) if queries else [Query(0, query or "")]
    k = k or (_HITS if max_distance is None else None)
    allowed = parse_where(where or [], corpus.other_columns) if corpus else None  # before the long work
    with executor_at(scheduler) as executor:
        index = load_index(path, corpus, recipe, executor, is_one_off=len(asked) < _MANY_QUERIES)
        allowed = allowed or parse_where(where or [], index.info()["columns"])
        texts = [each.text for each in asked]
        hits = index.search_many(texts, k, max_distance=max_distance, where=allowed, executor=executor)
    answers = Answers(index, asked, hits, many=queries is not None)
    counts: Counter[str] = Counter()
    for text in texts if pruning else []:
        counts.update(index.pruning(text, k, max_distance=max_distance, where=allowed))
    if output:
        save_table(output, *answers.table(explain), sum(map(len, hits)), "hit")
    if html:
        save_page(html, answers.sections(), f"Search of {path.name}")
    if as_json:
        show_json(
            answers.json(explain) | ({"pruning": counts} if pruning else {}) | {"recipe": index.mover.recipe}
        )
        return
    if not output:
        answers.show(explain)
    if pruning:
        _show_pruning(counts)


def _read_queries(path: Path, reading: Reading, column: str | None) -> list[Query]:
    corpus = read_corpus(path, reading, column, flag="--query-column")
    return [Query(at if each.id is None else each.id, each.text) for at, each in enumerate(corpus)]


def _show_pruning(counts: Counter[str]) -> None:
    rows, left = [], counts.total()
    for stage, count in counts.items():
        left -= count
        rows.append([stage, f"{count:,}", f"{left:,}"])
    screen = console(stderr=True)
    screen.print()
    screen.print(table(["stage", "texts", "left"], rows, numeric=["texts", "left"]))
