"""`wordmover index` and its actions."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import AsJson, CorpusFlags, CorpusPath, SchedulerFlag, Split, flag, is_index
from wordmover._cli.recipe_flags import OpeningFlags, RecipeFlags, describe
from wordmover._cli.terminal import say, show_facts, show_json
from wordmover._support.wording import counted

_PASSAGE_WORDS = 100  # the default length of a passage when `sync` creates an index
_LISTED = 20  # the most files that `sync` lists, except in a dry run

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of the index.")]


def build(
    corpus: CorpusPath,
    folder: Folder,
    *,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an index that is in the folder.")] = False,
    split: Split = None,
    scheduler: SchedulerFlag = None,
    as_json: AsJson = False,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Embed a corpus, and store it in a folder.

    Example: wordmover index build tickets.csv tickets.index
    """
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
    """Add a corpus's texts, or one document, to an index."""
    index = recipe.open(folder)
    columns: dict[str, Any] = {"text": files.text_column, "id": files.id_column}
    added = index.add_table(files.file(corpus), **columns, replace=replace, split=split)
    are_consecutive = (
        len(added) > 1 and isinstance(added[0], int) and added == [*range(added[0], added[0] + len(added))]
    )
    ids = f" as ids {added[0]} to {added[-1]}" if are_consecutive else ""
    verb = "Added or replaced" if replace else "Added"
    message = f"{verb} {counted(len(added), 'text')}{ids}. {folder} now holds {len(index):,}."
    _report(index, as_json, message, added=added)


def sync(
    folder: Annotated[Path, Argument(metavar="INDEX", help="The folder of the index, which may be new.")],
    documents: Annotated[
        Path | None, Argument(metavar="FOLDER", help="The documents. By default, those of the last sync.")
    ] = None,
    *,
    include: Annotated[
        list[str] | None,
        flag("--include", "PATTERN", "Only files such as '*.md'. Repeatable; '' forgets them."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        flag("--exclude", "PATTERN", "No files such as 'drafts'. These add up; '' forgets them."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be done, and change nothing.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Go on though every document would be removed.")] = False,
    split: Split = None,
    encoding: Annotated[str | None, flag("--encoding", "NAME", "Of plain text files, if not UTF-8.")] = None,
    as_json: AsJson = False,
    recipe: RecipeFlags,
) -> None:
    """Add, replace and remove documents, to match a folder.

    A new index has the metric relevance and passages of 100 words, unless flags say otherwise.

    Example: wordmover index sync handbook.index ~/handbook --exclude drafts
    """
    from wordmover._support.files import check_index_folder

    is_new = not wm.Index.exists(folder)
    if is_new:
        check_index_folder(folder)
        options: dict[str, Any] = {"metric": "relevance"} | recipe.options()
        index = wm.Index.build([], wm.Mover(**options), split=split or _PASSAGE_WORDS)
    else:
        index = recipe.open(folder)
    done = index.sync(
        documents,
        force=force,
        dry_run=dry_run,
        include=include,
        exclude=exclude,
        encoding=encoding,
        split=split,
    )
    if is_new and not dry_run:
        index.save(folder)
    if as_json:
        show_json(done.to_dict() | {"dry_run": dry_run} | index.info())
        return
    _show_sync(done, None if dry_run else _LISTED)
    held = counted(len(index), "passage" if index.info()["split"] else "text")
    caption = done.summary()[0].caption
    say(f"The plan: {caption}. Nothing was changed." if dry_run else f"{caption}. {folder} holds {held}.")


def _show_sync(done: "wm.Sync", limit: int | None) -> None:
    rows = done.summary()[0].rows
    for action, name in rows[:limit]:
        say(f"{action:8} {name}")
    if limit and len(rows) > limit:
        say(f"and {len(rows) - limit:,} more")
    if done.ignored:
        say(f"Ignored {counted(len(done.ignored), 'file')} of other kinds, such as {done.ignored[0]}.")


def compact(folder: Folder, *, as_json: AsJson = False, opening: OpeningFlags) -> None:
    """Rewrite an index, to free the space of removed texts."""
    index = opening.open(folder)
    index.compact()
    _report(index, as_json, f"Compacted {folder}, which holds {counted(len(index), 'text')}.")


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
    """Remove texts or whole documents from an index, by id."""
    from wordmover._tables.option_files import read_ids

    typed = [*(ids or []), *(read_ids(ids_file) if ids_file else [])]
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
    recipe = facts.pop("recipe")
    is_newest = facts.pop("has_newest_word_rules")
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
    index.add([])  # any write, even an empty one, converts the index to the current format
    _report(index, as_json, f"{folder} has format version {index.info()['format_version']}.")


def _as_id(typed: str, id_type: str | None) -> int | str:
    is_integer = id_type == "int" and typed.removeprefix("-").isdecimal() and str(int(typed)) == typed
    return int(typed) if is_integer else typed


def _report(index: "wm.Index", as_json: bool, message: str, **changes: Any) -> None:
    if as_json:
        show_json(changes | index.info())
    else:
        say(message)
