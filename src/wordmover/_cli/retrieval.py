"""`wordmover evaluate` on documents, queries and judgements."""

from collections.abc import Callable, Collection
from pathlib import Path

from wordmover._cli.flags import FileFlags
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.judgements import read_judgements, read_texts
from wordmover._cli.terminal import say, show_json, show_table
from wordmover._explanation.wording import counted
from wordmover._support.errors import warn


def evaluate_retrieval(
    paths: tuple[Path, Path, Path],
    files: FileFlags,
    text_column: list[str] | None,
    recipe: RecipeFlags,
    as_json: bool,
) -> None:
    from wordmover._evaluation.retrieval import DEPTH, TOP, Judged, retrieve

    documents = read_texts(paths[0], files.reading, text_column, "--text-column")
    queries = read_texts(paths[1], files.reading, None, "a column named text")
    positions, judged = {id: at for at, id in enumerate(documents)}, {}
    as_query, as_document = _spelling_in(queries), _spelling_in(documents)
    for named, grades in read_judgements(paths[2], files.encoding).items():
        query = as_query(named)
        relevant = {as_document(id): grade for id, grade in grades.items() if grade > 0}
        present = {positions[id]: grade for id, grade in relevant.items() if id in positions}
        if relevant:
            absent_grades = [grade for id, grade in relevant.items() if id not in positions]
            # A title may stand before the document's text.
            is_itself = query in queries and query in documents and documents[query].endswith(queries[query])
            judged[query] = Judged(
                present, absent_grades, positions[query] if is_itself and query not in relevant else None
            )
    asked = [id for id in queries if id in judged]
    if not any(judged[id].grades for id in asked):
        raise ValueError(
            f"No judgement in {paths[2]} names both a document of {paths[0]} "
            f"and a query of {paths[1]}. Check that the three files use the same ids."
        )
    if unknown := [id for id in judged if id not in queries]:
        warn(f"{paths[1]} lacks {len(unknown):,} judged queries, such as {unknown[0]!r}. They are left out.")
    if absent := sum(len(judged[id].absent) for id in asked):
        warn(f"{paths[0]} lacks the documents of {counted(absent, 'judgement')}. They count as not found.")
    mover = recipe.mover()
    results = retrieve(
        mover, list(documents.values()), [queries[id] for id in asked], [judged[id] for id in asked]
    )
    sizes = {
        "documents": len(documents),
        "queries": len(asked),
        "unjudged_queries": len(queries) - len(asked),
    }
    if as_json:
        show_json({**sizes, "scores": [each._asdict() for each in results], "recipe": mover.recipe})
        return
    say(f"Means × 100, in {counted(len(documents), 'document')}. Queries: {len(asked):,}.")
    if len(queries) > len(asked):
        say(f"Left out, since no document is judged relevant to them: {len(queries) - len(asked):,} more.")
    say()
    names = ["method", f"nDCG@{TOP}", f"recall@{DEPTH}", f"MRR@{TOP}"]
    rows = [[method, *(f"{100 * figure:.1f}" for figure in figures)] for method, *figures in results]
    show_table(names, rows, numeric=names[1:])


def _spelling_in(ids: Collection[str]) -> Callable[[str], str]:
    """Return a function that spells an id as these do. TREC's topic 051 is 51 in its judgements."""
    padded = {id.lstrip("0"): id for id in ids if id.isdecimal()}
    return lambda id: padded.get(id.lstrip("0"), id) if id.isdecimal() and id not in ids else id
