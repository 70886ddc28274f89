"""`wordmover index build`, `add`, `remove`, `info`, `verify` and `upgrade`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import AsJson, CorpusFlags, CorpusPath, Scheduler, Split, is_index
from wordmover._cli.recipe import OpeningFlags, RecipeFlags, describe
from wordmover._cli.terminal import counted, say, show_facts, show_json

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
    documents = files.corpus(corpus)
    replaced = ", in place of the index that was there" if wm.Index.exists(folder) else ""
    with executor_at(scheduler) as executor:
        index = wm.Index.from_table(
            documents, recipe.mover(), split=split, path=folder, overwrite=overwrite, executor=executor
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
    documents = files.corpus(corpus)
    added = index.add_table(documents, replace=replace, split=split)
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
    typed = [*(ids or []), *(wm.tables.read_ids(ids_file) if ids_file else [])]
    if not typed:
        raise ValueError("Name the ids to remove, or a file of them with --ids.")
    index = opening.open(folder)
    id_type = index.info()["id_type"]
    removed = [_as_id(each, id_type) for each in dict.fromkeys(typed)]
    before = len(index)
    try:
        index.remove(removed)
    except KeyError as error:
        raise ValueError(f"{error.args[0]} Nothing was removed from {folder}.") from None
    message = f"Removed {counted(before - len(index), 'text')}. {folder} now holds {len(index):,}."
    _report(index, as_json, message, removed=removed)


def info(folder: Folder, *, as_json: AsJson = False, opening: OpeningFlags) -> None:
    """Show an index's size, columns and recipe."""
    facts = opening.open(folder).info()
    if as_json:
        show_json(facts)
        return
    recipe, is_newest = facts.pop("recipe"), facts.pop("has_newest_word_rules")
    show_facts((name.replace("_", " "), describe(value)) for name, value in (facts | recipe).items())
    if not is_newest:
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


def _as_id(typed: str, id_type: str | None) -> int | str:
    is_integer = id_type == "int" and typed.removeprefix("-").isdecimal() and str(int(typed)) == typed
    return int(typed) if is_integer else typed


def _report(index: "wm.Index", as_json: bool, message: str, **changes: Any) -> None:
    if as_json:
        show_json(changes | index.info())
    else:
        say(message)
