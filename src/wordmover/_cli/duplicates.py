"""`wordmover duplicates`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import wordmover as wm
from wordmover._cli.bands import Pair, Survey, show_survey, survey, survey_json
from wordmover._cli.cluster import executor_at
from wordmover._cli.corpora import is_index, load_index, read_unless_stored
from wordmover._cli.flags import AsJson, CorpusFlags, CorpusOrIndex, Output, Scheduler, flag
from wordmover._cli.leakage import survey_leaks
from wordmover._cli.outputs import check_paths, save_table
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.sides import Cells, FileSide, IndexSide, Side
from wordmover._cli.tables.carried import plain
from wordmover._cli.tables.table import fresh_name, fresh_names
from wordmover._cli.tables.writing import output_format
from wordmover._cli.terminal import cell, console, note, show_json, show_rows, table
from wordmover._explanation.wording import counted
from wordmover._support.ids import Id

_BATCH = 2000
_PAIR_COLUMNS = [*Pair._fields, "group"]
_SPARED_COLUMNS = ["id_a", "id_b", "distance", "kind", "differences", "text_a", "text_b"]


class Twin(NamedTuple):
    """The positions of a dropped text and of the one that it duplicates."""

    dropped: int
    kept: int
    distance: float


@dataclass(frozen=True)
class Cleaning:
    keep: Annotated[Path | None, flag("--keep", "FILE", "Write the corpus without its duplicates.")] = None
    dropped: Annotated[
        Path | None, flag("--dropped", "FILE", "Write each dropped row beside the one it duplicates.")
    ] = None
    groups: Annotated[
        Path | None, flag("--groups", "FILE", "Write every row, with the id of its group's kept text.")
    ] = None
    spared: Annotated[
        Path | None, flag("--spared", "FILE", "Write the near pairs that differ materially, with the reason.")
    ] = None
    output: Output = None
    as_json: AsJson = False

    @property
    def writes(self) -> bool:
        return bool(self.keep or self.dropped or self.groups or self.spared or self.output)


@dataclass(frozen=True)
class _Found:
    """The duplicates found. `other` holds the kept texts, and is the same as `own` except with --against."""

    own: Side
    other: Side
    twins: list[Twin]
    within: "wm.Duplicates | None"
    spared_texts: "list[wm.Spared]"  # with --against

    @property
    def spared_kinds(self) -> dict[str, int]:
        return self.within.spared_kinds if self.within else Counter(each.kind for each in self.spared_texts)

    def spared_pairs(self) -> "Iterable[wm.Spared]":
        return self.within.spared_pairs() if self.within else self.spared_texts

    def spared_examples(self) -> "Iterable[wm.Spared]":
        if self.within:
            return self.within.spared_examples()
        return {each.kind: each for each in reversed(self.spared_texts)}.values()

    @property
    def count(self) -> int:
        return self.within.count if self.within else len(self.twins)

    def pairs(self) -> Iterable[tuple[Id, Id, float]]:
        return self.within.pairs() if self.within else self.twin_ids()

    def twin_ids(self) -> Iterator[tuple[Id, Id, float]]:
        return ((self.own.ids[a], self.other.ids[b], distance) for a, b, distance in self.twins)


def duplicates(
    path: CorpusOrIndex,
    *,
    max_distance: Annotated[
        float | None, flag("--max-distance", "D", "Texts this near are duplicates. Without it, see samples.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        flag(
            "--ignore",
            "KIND",
            "Let duplicates differ in negation, number, name, symbol, order, replaced or all.",
        ),
    ] = None,
    against: Annotated[
        Path | None, flag("--against", "CORPUS", "Find only the texts that have a copy in this other corpus.")
    ] = None,
    against_column: Annotated[
        list[str] | None, flag("--against-column", "NAME", "Its column of texts, if that has another name.")
    ] = None,
    against_encoding: Annotated[
        str | None, flag("--against-encoding", "NAME", "Its encoding, if not that of the first corpus.")
    ] = None,
    cleaning: Cleaning,
    scheduler: Scheduler = None,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Find near-duplicates, and clean a corpus of them."""
    from wordmover._index.index import pinned
    from wordmover._index.sparing import ignored_kinds
    from wordmover._transport.metrics import METRICS

    if max_distance is None and cleaning.writes:
        raise ValueError(
            "--keep, --dropped, --groups, --spared and --output need --max-distance. "
            "Run without them to choose one."
        )
    check_paths(
        [path, against, *recipe.paths()],
        tables=[cleaning.output, cleaning.dropped, cleaning.groups, cleaning.spared],
        others=[cleaning.keep],
    )
    kinds = sorted(ignored_kinds(kind.strip().lower() for some in ignore or () for kind in some.split(",")))
    if not against:
        METRICS[recipe.metric or "wrd"].require_symmetry("Without --against, finding duplicates")
    if (against_column or against_encoding) and (not against or is_index(against)):
        raise ValueError("--against-column and --against-encoding need a file as --against.")
    paths = [path, against] if against else [path]
    second = replace(
        files, text_column=against_column or files.text_column, encoding=against_encoding or files.encoding
    )
    if not all(map(is_index, paths)):  # the flags that name columns describe whichever is a file
        corpora = [
            None if is_index(each) else flags.read(each)
            for each, flags in zip(paths, (files, second), strict=False)
        ]
    else:
        corpora = [read_unless_stored(each, files) for each in paths]
    with executor_at(scheduler) as executor, ExitStack() as stack:
        own: Side = (
            FileSide(corpora[0])
            if corpora[0]
            else IndexSide(path, stack.enter_context(pinned(recipe.open(path))))
        )
        if against:
            own.places_by_id()
        if cleaning.keep:
            output_format(cleaning.keep, own.columns)  # before the long work
        if isinstance(own, IndexSide) and not against:
            index = own.index
        else:
            queries = len(own.ids) if against else float("inf")
            index = stack.enter_context(pinned(load_index(paths[-1], corpora[-1], recipe, executor, queries)))
        if not against:
            METRICS[index.mover.recipe["metric"]].require_symmetry("Without --against, finding duplicates")
        if max_distance is None:
            result = survey_leaks(own, index, executor) if against else survey(index, executor)
            _show_bands(result, index, against, cleaning.as_json)
        elif against:
            other = FileSide(corpora[-1]) if corpora[-1] else IndexSide(against, index)
            _report(_against(own, other, index, max_distance, kinds, executor), cleaning, index, max_distance)
        else:
            found = index.duplicates(max_distance, ignore=kinds, executor=executor)
            _report(_within(own, found), cleaning, index, max_distance)


def _against(
    own: Side,
    other: Side,
    index: "wm.Index",
    max_distance: float,
    ignore: list[str],
    executor: Executor | None,
) -> _Found:
    from wordmover._index.leakage import find_leaks
    from wordmover._index.sparing import as_row

    theirs = index.info()["text_columns"]
    places = list(map(own.place_of, own.joined_columns)) if len(own.joined_columns) == len(theirs) else []
    texts = own.texts_at(range(len(own.ids))).values()
    rows = [
        as_row(text, (plain(row[at]) for at in places)) for text, row in zip(texts, own.rows(), strict=True)
    ]
    leaks, place = (
        find_leaks(rows, index, theirs[: len(places)], max_distance, ignore, executor),
        other.places_by_id(),
    )
    twins = [Twin(at, place[id], distance) for at, (id, distance) in leaks.copies.items()]
    return _Found(own, other, twins, None, [each._replace(a=own.ids[int(each.a)]) for each in leaks.spared])


def _show_bands(result: Survey, index: "wm.Index", against: Path | None, as_json: bool) -> None:
    if as_json:
        show_json(survey_json(result) | {"recipe": index.mover.recipe})
    else:
        show_survey(result, f"a text of {against}" if against else "another")


def _within(own: Side, found: "wm.Duplicates") -> _Found:
    place = own.places_by_id()
    twins = [
        Twin(place[copy], place[kept], distance) for copy, (kept, distance) in found.duplicate_of.items()
    ]
    return _Found(own, own, twins, found, [])


def _report(found: _Found, cleaning: Cleaning, index: "wm.Index", max_distance: float) -> None:
    own, twins, group_of = found.own, found.twins, {copy: kept for copy, kept, _ in found.twin_ids()}
    gone = {twin.dropped for twin in twins}
    kept = [id for at, id in enumerate(own.ids) if at not in gone]
    if cleaning.output:
        save_table(cleaning.output, _PAIR_COLUMNS, _pair_rows(found, group_of), found.count, "pair")
    if cleaning.dropped:
        save_table(cleaning.dropped, *_dropped_rows(found), len(twins), "dropped text")
    if cleaning.keep:
        rows: Iterator[Cells] = (row for at, row in enumerate(own.rows()) if at not in gone)
        save_table(cleaning.keep, own.columns, rows, len(kept), "text")
    if cleaning.groups:
        alone = own.ids if found.within else [None] * len(own.ids)  # the groups are the other corpus's texts
        rows = (
            [*row, group_of.get(id, same)] for id, same, row in zip(own.ids, alone, own.rows(), strict=True)
        )
        save_table(
            cleaning.groups, [*own.columns, fresh_name("group", own.columns)], rows, len(own.ids), "text"
        )
    spared = sum(found.spared_kinds.values())
    if cleaning.spared:
        save_table(
            cleaning.spared, _SPARED_COLUMNS, _spared_rows(found, found.spared_pairs()), spared, "pair"
        )
    if spared:
        _explain_sparing(found, max_distance)
    if cleaning.as_json:
        show_json(_as_json(found, kept, index.mover.recipe))
        return
    if not cleaning.writes:
        show_rows(_PAIR_COLUMNS, _pair_rows(found, group_of), count=found.count)
    pairs = counted(found.count, "pair")
    note(f"{pairs} within {max_distance:g}: {len(kept):,} to keep, {len(twins):,} to drop.")


def _as_json(found: _Found, kept: list[Id], recipe: dict[str, Any]) -> dict[str, Any]:
    pairs = (dict(zip(Pair._fields, pair, strict=False)) for pair in found.pairs())
    copies = (dict(zip(("id", "duplicate_of", "distance"), twin, strict=True)) for twin in found.twin_ids())
    groups: dict[Id, list[Id]] = {}
    for copy, original, _ in found.twin_ids():
        groups.setdefault(original, []).append(copy)
    return {
        "pairs": pairs,
        "keep": kept,
        "dropped": copies,
        "recipe": recipe,
        "groups": [{"group": id, "dropped": ids} for id, ids in groups.items()],
        "spared": sum(found.spared_kinds.values()),
        "spared_kinds": found.spared_kinds,
    }


def _explain_sparing(found: _Found, max_distance: float) -> None:
    kinds = found.spared_kinds
    spared = counted(sum(kinds.values()), "pair" if found.within else "text")
    note(f"Spared {spared} within {max_distance:g} with a material difference. By kind, with an example:")
    for _, _, _, kind, reason, a, b in _spared_rows(found, found.spared_examples()):
        rows = [[f"{kind}: {kinds[kind]:,}", cell(reason, "yellow")], ["", a], ["", b]]
        console(stderr=True).print(table(["", ""], rows, header=False))
    note("List them with --spared FILE. To drop those of a kind too, add --ignore KIND, or --ignore all.")


def _spared_rows(found: _Found, pairs: "Iterable[wm.Spared]") -> Iterator[Cells]:
    for (a, b, distance, kind, differences), texts in _with_texts(found, pairs):
        yield [a, b, distance, kind, "; ".join(map(str, differences)), *texts]


def _with_texts(found: _Found, pairs: Iterable[Any]) -> Iterator[tuple[Any, Cells]]:
    """Yield each pair, which begins with two ids, and their texts."""
    from wordmover._support.scheduler import batches

    firsts, seconds = found.own.places_by_id(), found.other.places_by_id()
    for batch in batches(pairs, _BATCH):
        own = found.own.texts_at({firsts[pair[0]] for pair in batch})
        other = found.other.texts_at({seconds[pair[1]] for pair in batch})
        yield from ((pair, [own[firsts[pair[0]]], other[seconds[pair[1]]]]) for pair in batch)


def _pair_rows(found: _Found, group_of: dict[Id, Id]) -> Iterator[Cells]:
    """A pair's group is that of its second text."""
    for (a, b, distance), texts in _with_texts(found, found.pairs()):
        yield [a, b, distance, *texts, group_of.get(b, b) if found.within else b]


def _dropped_rows(found: _Found) -> tuple[list[str], Iterator[Cells]]:
    sides, names = (found.own, found.other), ["id", "duplicate_of", "distance", "text", "kept_text"]
    places = {twin.dropped for twin in found.twins}, {twin.kept for twin in found.twins}
    texts = [side.texts_at(some) for side, some in zip(sides, places, strict=True)]
    rows = [side.rows_at(some) for side, some in zip(sides, places, strict=True)]
    others = [[side.columns.index(name) for name in side.other_columns] for side in sides]
    names += fresh_names(
        [*found.own.other_columns, *(f"kept_{name}" for name in found.other.other_columns)], names
    )

    def cells(twin: Twin, ids: tuple[Id, Id, float]) -> Cells:
        own, kept = rows[0][twin.dropped], rows[1][twin.kept]
        both = [own[at] for at in others[0]] + [kept[at] for at in others[1]]
        return [*ids, texts[0][twin.dropped], texts[1][twin.kept], *both]

    return names, map(cells, found.twins, found.twin_ids())
