"""The work behind the search page: its hits, a hit's neighbours, and its explanation."""

import json
import re
from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from xxhash import xxh3_64_hexdigest

from wordmover._explanation.excerpts import coverage, excerpt
from wordmover._explanation.explanation import Explanation
from wordmover._index.index import Index, pinned
from wordmover._index.passages import PLACE_COLUMNS, passage_columns
from wordmover._index.places import place_in_document
from wordmover._index.querying import Hit, RerankedHit
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.records import Record
from wordmover._jobs.search import has_excerpts
from wordmover._pages.search_page import ShownHit, ShownText, explanation_html, hits_html, text_html
from wordmover._recipes.encoding import encode
from wordmover._recipes.second_reading import can_rerank
from wordmover._support.ids import Id
from wordmover._support.limits import PHRASES
from wordmover._support.scheduler import check_halt
from wordmover._support.wording import counted, in_quotes
from wordmover._tables.cells import cell_text
from wordmover._text.languages import word_frequency
from wordmover._text.phrases import Phrase
from wordmover._text.sentences import count_words
from wordmover._text.texts import as_string
from wordmover._text.tokens import Span
from wordmover.service._schema import ExplanationRequest, HitsRequest, NeighbourRequest, TextRequest

_RERANKED = 20
_WHOLE_TEXT = 150  # a text of more words than this is shown only by its best sentences
_WEAK = 0.3  # if no hit covers this share of the query, the page says that nothing matches well
_COMMON_WORD = 1e-5  # a final query's last word is not completed if it is more frequent than this
_QUOTED = re.compile('["“„]([^"“”]+)["”“]')
_LAST_WORD = re.compile(r"(?<![\w'’])[^\W\d]\w+$")
_CHANGED = "This passage has changed, or is no longer in the index. Search again."


def hits(index: Index, asked: HitsRequest) -> dict[str, Any]:
    with pinned(index) as fixed:
        snapshot = fixed._reader.current()
        query = _completed(snapshot, asked)
        phrases = [each for each in _QUOTED.findall(query) if Phrase(each).words][:PHRASES]
        may_rerank = can_rerank(snapshot.recipe)
        rerank = _RERANKED if asked.is_final and may_rerank else None
        problem = _problem(snapshot, query)
        found = [] if problem else fixed.search(query, asked.k + 1, rerank=rerank, phrase=phrases)
        shown = []
        best_coverage = 0.0
        for hit in found[: asked.k]:
            check_halt()
            plan = fixed.explain(query, hit)
            shown.append(_shown_hit(snapshot, hit, plan, phrases))
            best_coverage = max(best_coverage, coverage(plan))
    has_more = len(found) > asked.k
    sentences = [problem or _count(len(shown), has_more, is_weak=best_coverage < _WEAK and not phrases)]
    if query != asked.query:
        sentences.insert(0, f"Searched for {in_quotes(query.split()[-1])}.")
    return {
        "html": hits_html(shown),
        "status": " ".join(sentences),
        "has_more": has_more,
        "query": query,
        "reranked": rerank is not None,
    }


def neighbour(index: Index, asked: NeighbourRequest) -> dict[str, Any]:
    def read(snapshot: Snapshot) -> ShownText:
        record = _unchanged(snapshot, asked)
        if (id := _neighbour_id(snapshot, record, asked.step)) is None:
            raise HTTPException(409, _CHANGED)
        shown = _shown_text(snapshot, snapshot.records_by_id([id])[0])._replace(header="")
        return shown._replace(has_earlier=False) if asked.step > 0 else shown._replace(has_later=False)

    return {"html": text_html(index._reader.read(read))}


def explanation(index: Index, asked: ExplanationRequest) -> dict[str, Any]:
    with pinned(index) as fixed:
        snapshot = fixed._reader.current()
        record = _unchanged(snapshot, asked)
        kind = RerankedHit if asked.reranked and can_rerank(snapshot.recipe) else Hit
        plan = fixed.explain(asked.query, kind(record.id, record.text or "", 0.0, 0.0, {}))
        return {"html": explanation_html(plan, has_excerpts(fixed))}


def _completed(snapshot: Snapshot, asked: HitsRequest) -> str:
    """Complete the last word. Once the typing has stopped, a common word such as "cat" stays as it is."""
    last = _LAST_WORD.search(asked.query)
    if not last:
        return asked.query
    if asked.is_final and word_frequency(last[0].lower(), snapshot.recipe.lexicon.language) > _COMMON_WORD:
        return asked.query
    return asked.query[: last.start()] + (snapshot.completer.complete(last[0]) or last[0])


def _problem(snapshot: Snapshot, query: str) -> str:
    """Return a plain sentence if the query cannot be searched for."""
    findings = encode(snapshot.recipe, [query], snapshot.known).report.counts
    if "empty" not in findings:
        return ""
    if "script" in findings:
        return "This index can only be searched in English."
    return "The query has no word that can be searched for."


def _count(hits: int, has_more: bool, *, is_weak: bool) -> str:
    if not hits:
        return "Nothing matches."
    if is_weak:
        return "Nothing matches well. These come nearest."
    return f"The best {counted(hits, 'hit')}. There are more." if has_more else f"{counted(hits, 'hit')}."


def _shown_hit(snapshot: Snapshot, hit: Hit, plan: Explanation, phrases: list[str]) -> ShownHit:
    text = plan.target_text
    record = Record(hit.id, hit.text, hit.columns)
    quoted = [(span, each) for each in phrases for span in Phrase(each).spans_in(text)]
    best = excerpt(plan, (0, len(text)) if count_words(text) <= _WHOLE_TEXT else None)
    if quoted and not any(best.start <= start < best.end for (start, _), _ in quoted):
        best = excerpt(plan, _around(text, quoted[0][0]))
    marks: list[tuple[Span, str]] = []
    offset = len(best.pieces[0][0]) - best.start  # the first piece is an ellipsis, or empty
    matched = [((match.start, match.end), match.matches) for _, match in best.pieces if match]
    for (start, end), word in sorted(quoted + matched, key=lambda mark: (mark[0][0], -mark[0][1])):
        is_in_excerpt = best.start <= start and end <= best.end
        overlaps_previous = bool(marks) and marks[-1][0][1] > start + offset
        if is_in_excerpt and not overlaps_previous:
            marks.append(((start + offset, end + offset), word))
    shown = _shown_text(snapshot, record)._replace(
        text="".join(piece for piece, _ in best.pieces), marks=marks
    )
    passage_names = passage_columns(snapshot)
    document = hit.columns[passage_names[0]] if passage_names else None
    hidden = () if document is None else (*passage_names, *PLACE_COLUMNS)
    columns = {
        name: cell_text(cell) for name, cell in hit.columns.items() if name not in hidden and cell_text(cell)
    }
    return ShownHit(
        shown,
        None if document is None else cell_text(document),
        place_in_document(hit),
        columns,
        hit.distance,
    )


def _around(text: str, span: Span) -> Span:
    """Widen a span by about 200 characters on each side, to whole words."""
    start = text.rfind(" ", 0, max(span[0] - 200, 0)) + 1
    end = text.find(" ", span[1] + 200)
    return start, len(text) if end < 0 else end


def _shown_text(snapshot: Snapshot, record: Record) -> ShownText:
    has_earlier, has_later = (_neighbour_id(snapshot, record, step) is not None for step in (-1, 1))
    header = cell_text(record.columns.get("header")) if has_earlier else ""
    return ShownText(record.id, _digest(record), as_string(record.text), (), header, has_earlier, has_later)


def _neighbour_id(snapshot: Snapshot, record: Record, step: int) -> Id | None:
    """The id of the passage `step` places away, if it exists. Passage n of document D has the id "D#n"."""
    document, _, number = str(record.id).rpartition("#")
    passage_names = passage_columns(snapshot)
    if not (passage_names and str(record.columns[passage_names[0]]) == document and number.isdecimal()):
        return None
    id = f"{document}#{int(number) + step}"
    return id if snapshot.texts.find([id])[0] >= 0 else None


def _unchanged(snapshot: Snapshot, asked: TextRequest) -> Record:
    """Return the record that the page shows, or raise a 409 if it has since changed or been removed."""
    with suppress(KeyError, json.JSONDecodeError):
        (record,) = snapshot.records_by_id([json.loads(asked.id)])
        if _digest(record) == asked.digest:
            return record
    raise HTTPException(409, _CHANGED)


def _digest(record: Record) -> str:
    return xxh3_64_hexdigest(json.dumps(record.text).encode())
