"""What was wrong with the texts of one call, gathered into one warning."""

from collections import Counter
from dataclasses import dataclass, field

from wordmover._support.errors import warn

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FINDINGS = {
    "empty": "no usable word, which means a distance of inf and never a hit",
    "unknown": "most words are unknown to the model, and dropped: use a model for this language or field",
    "script": f"the script is foreign to this English model: use {MULTILINGUAL}, and set language",
    "unspaced": "Chinese or Japanese is split letter by letter: set language to zh or ja",
}


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)  # of texts, by finding
    examples: dict[str, str] = field(default_factory=dict)
    causes: set[str] = field(default_factory=set)  # of the empty ones

    def note(self, finding: str, count: int, example: object) -> None:
        self.counts[finding] += count
        shown = repr(example)
        self.examples.setdefault(finding, shown if len(shown) <= 50 else shown[:49] + "…")

    def add(self, other: "Report") -> None:
        self.counts += other.counts
        self.examples = other.examples | self.examples
        self.causes |= other.causes

    def warn(self) -> None:
        sentences = []
        for finding, meaning in _FINDINGS.items():
            if count := self.counts[finding]:
                texts = self.examples[finding]
                texts = f"one text, {texts}," if count == 1 else f"{count:,} texts, such as {texts},"
                causes = f" ({'; '.join(sorted(self.causes))})" if finding == "empty" else ""
                sentences.append(f"In {texts} {'there is ' * (finding == 'empty')}{meaning}{causes}.")
        if sentences:
            warn(" ".join(sentences))
