"""`wordmover index build`, `add`, `remove`, `info`, `verify` and `upgrade`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.corpora import is_index, streams, typed_id
from wordmover._cli.flags import AsJson, CorpusFlags, CorpusPath, Scheduler, Split
from wordmover._cli.recipe import OpeningFlags, RecipeFlags, describe
from wordmover._cli.tables.passages import split_corpus
from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.values import texts
from wordmover._cli.terminal import say, show_facts, show_json
from wordmover._explanation.wording import counted
from wordmover._support.ids import Id

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of the index.")]


def build(
    corpus: CorpusPath,
    folder: Folder,
    *,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an index that is in the folder.")] = False,
    split: Split = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Embed a corpus, and store it in a folder."""
    if is_index(corpus):
        raise ValueError(f"{corpus} is an index. Give the corpus first, then the index's folder.")
    if wm.Index.exists(folder) and not overwrite:
        raise FileExistsError(
            f"{folder} already holds an index. To add to it, run `wordmover index add {folder} {corpus}`. "
            "To replace it, give --overwrite."
        )
    documents = files.read(corpus, split)
    replaced = ", in place of the index that was there" if wm.Index.exists(folder) else ""
    with executor_at(scheduler) as executor:
        index = wm.Index.build(
            mover=recipe.mover(), path=folder, overwrite=overwrite, executor=executor, **streams(documents)
        )
    _report(
        index, as_json, f"Stored {counted(len(index), 'passage' if split else 'text')} in {folder}{replaced}."
    )


def add(
    folder: Folder,
    corpus: CorpusPath,
    *,
    replace: Annotated[
        bool, Option("--replace", help="Update the texts whose ids the index already has.")
    ] = False,
    split: Split = None,
    as_json: AsJson = False,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Add a corpus's texts to an index."""
    index = recipe.open(folder)
    documents = files.read(corpus)
    facts = index.info()
    if facts["id_type"] == "str" and documents.id_column is None:
        raise ValueError(
            f"The ids of {folder} are strings, so new texts cannot be numbered. "
            "Give a table with a column named id, or with --id-column."
        )
    if split and (documents.id_column is None or facts["id_type"] == "int"):
        raise ValueError("--split needs documents that have ids, and an index that was built with --split.")
    if replace and documents.id_column is None:
        raise ValueError(
            "--replace needs the ids of the texts: give a table with a column named id, or with --id-column."
        )
    documents = split_corpus(documents, split) if split else documents
    given = streams(documents, facts["id_type"], facts["columns"])
    if replace and split:
        from wordmover._index.index import replace_parts

        added = replace_parts(index, _document_of, **given)
    else:
        added = index.add(**given, replace=replace)
    ids = f" as ids {added[0]} to {added[-1]}" if documents.id_column is None and len(added) > 1 else ""
    verb = "Added or replaced" if replace else "Added"
    message = f"{verb} {counted(len(added), 'text')}{ids}. {folder} now holds {len(index):,}."
    _report(index, as_json, message, added=added)


def remove(
    folder: Folder,
    ids: Annotated[list[str] | None, Argument(metavar="ID...", help="The ids of the texts.")] = None,
    *,
    ids_file: Annotated[
        Path | None, Option("--ids", metavar="FILE", help="More ids: one a line, or a table's id column.")
    ] = None,
    as_json: AsJson = False,
    opening: OpeningFlags,
) -> None:
    """Remove texts from an index, by id."""
    typed = [*(ids or []), *(_read_ids(ids_file) if ids_file else [])]
    if not typed:
        raise ValueError("Name the ids to remove, or a file of them with --ids.")
    index = opening.open(folder)
    id_type = index.info()["id_type"]
    removed = [typed_id(each, id_type) for each in dict.fromkeys(typed)]
    try:
        index.remove(removed)
    except KeyError as error:
        raise ValueError(f"{error.args[0]} Nothing was removed from {folder}.") from None
    message = f"Removed {counted(len(removed), 'text')}. {folder} now holds {len(index):,}."
    _report(index, as_json, message, removed=removed)


def info(folder: Folder, *, as_json: AsJson = False, opening: OpeningFlags) -> None:
    """Show an index's size, columns and recipe."""
    from wordmover._text.lexicon import NEWEST_RULES

    facts = opening.open(folder).info()
    if as_json:
        show_json(facts)
        return
    recipe = facts.pop("recipe")
    show_facts((name.replace("_", " "), describe(value)) for name, value in (facts | recipe).items())
    if facts["word_rules"] < NEWEST_RULES:
        say("This index has older rules for words. Build it again to get the current ones.")


def verify(folder: Folder, *, as_json: AsJson = False, opening: OpeningFlags) -> None:
    """Check every file of an index for damage."""
    index = opening.open(folder)
    index.verify()
    _report(index, as_json, f"Verified: no damage found. {folder} holds {counted(len(index), 'text')}.")


def upgrade(folder: Folder, *, as_json: AsJson = False, opening: OpeningFlags) -> None:
    """Convert an older index to the current format, which searches faster."""
    index = opening.open(folder)
    index.add([])  # any write migrates it
    _report(index, as_json, f"{folder} has format version {index.info()['format_version']}.")


def _document_of(id: Id) -> str:
    """Passage n of document D has the id "D#n"."""
    return re.sub(r"#[0-9]+\Z", "", str(id))


def _read_ids(path: Path) -> list[str]:
    table = read_table(path, Reading(), usual=["id"])
    column = "text" if table.all_lines else table.find(None, ["id"])
    if column is None:
        raise ValueError(f"{table.name} has no column named id.")
    return texts(table, column, required=True)


def _report(index: "wm.Index", as_json: bool, message: str, **changes: Any) -> None:
    if as_json:
        show_json(changes | index.info())
    else:
        say(message)
