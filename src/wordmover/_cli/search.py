"""`wordmover search`."""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.corpora import load_index, read_unless_stored
from wordmover._cli.flags import (
    AsJson,
    CorpusFlags,
    CorpusOrIndex,
    Html,
    Output,
    Scheduler,
    Split,
    flag,
    text_argument,
)
from wordmover._cli.groups import group_column, one_per
from wordmover._cli.hits import Answers, Query
from wordmover._cli.outputs import check_paths, save_page, save_table
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.corpus import read_corpus
from wordmover._cli.tables.reading import Reading
from wordmover._cli.terminal import console, note, show_json, table
from wordmover._cli.where import parse_where

_HITS = 10
_FAR_SHORTER = 4  # relevance is suggested when texts have this many times a query's distinct words,
_LONG_TEXT = 10  # and at least this many


def search(
    path: CorpusOrIndex,
    query: Annotated[str | None, text_argument("QUERY", "A text, in quotes.")] = None,
    *,
    k: Annotated[
        int | None,
        Option(
            "-k", metavar="N", min=1, help=f"Hits per query. Default: {_HITS}, or all within --max-distance."
        ),
    ] = None,
    max_distance: Annotated[float | None, Option(metavar="D", help="Only hits this near.")] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Filter by a column; also !=, <, <=, >, >=. Repeatable."),
    ] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help="Answer every query in this file.")] = None,
    split: Split = None,
    one_per_column: Annotated[
        str | None, flag("--one-per", "COLUMN", "Only the best hit for each value, such as each document.")
    ] = None,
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
    check_paths([path, queries, *recipe.paths()], tables=[output], others=[html])
    corpus = read_unless_stored(path, files, split)
    # --format and --no-header describe the corpus, unless that is a stored index.
    reading = replace(Reading() if corpus else files.reading, encoding=query_encoding or files.encoding)
    asked = _read_queries(queries, reading, query_column) if queries else [Query(0, query or "")]
    k = k or (_HITS if max_distance is None else None)
    allowed = parse_where(where or [], corpus.other_columns) if corpus else None  # before the long work
    if corpus and one_per_column:
        group_column(one_per_column, corpus.other_columns)
    with executor_at(scheduler) as executor:
        index = load_index(path, corpus, recipe, executor, len(asked))
        allowed = allowed or parse_where(where or [], index.info()["columns"])
        texts = [each.text for each in asked]
        find = partial(index.search_many, max_distance=max_distance, where=allowed, executor=executor)
        column = one_per_column and group_column(one_per_column, index.info()["columns"])
        hits = one_per(find, texts, k, column) if column else find(texts, k)
    _suggest_relevance(index, texts, is_stored=corpus is None)
    answers = Answers(index, asked, hits, many=queries is not None, corpus=corpus)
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
    if queries and (missed := hits.count([])) and (output or not sys.stdout.isatty()):
        note(f"Queries with no hit have no row: {missed:,} of {len(hits):,}. `wordmover match` keeps them.")
    if pruning:
        _show_pruning(counts)


def _suggest_relevance(index: "wm.Index", queries: list[str], is_stored: bool) -> None:
    from wordmover._index.index import mean_distinct_words

    if index.mover.recipe["metric"] not in ("wmd", "wrd"):
        return
    sizes = sorted(len(set(index.mover.tokenize(query))) for query in queries)
    short, long = sizes[len(sizes) // 2], mean_distinct_words(index)
    if 0 < _FAR_SHORTER * short <= long >= _LONG_TEXT:
        remedy = "An index built with --metric relevance" if is_stored else "--metric relevance"
        note(
            f"A text has about {long:.0f} distinct words and a query {short}, "
            f"so each text pays for every word that the query lacks. {remedy} is made for that."
        )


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
