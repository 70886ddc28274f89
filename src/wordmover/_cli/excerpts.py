"""A hit's best passage, with its matched words marked."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from wordmover._cli.terminal import console, printable

if TYPE_CHECKING:
    from rich.text import Text

    from wordmover import Explanation

_LONGEST_PIECE = 400  # characters, since a word may be of any length


class Excerpt:
    def __init__(self, explanation: Explanation) -> None:
        from wordmover._explanation.nearness import marked_passage

        self._whole, (self._span, pieces) = explanation.target_text, marked_passage(explanation)
        self._pieces = [(re.sub(r"\s+", " ", piece), match) for piece, match in pieces]

    def json(self) -> dict[str, Any]:
        (start, end), matches = self._span, [match._asdict() for _, match in self._pieces if match]
        return {"start": start, "end": end, "text": self._whole[start:end], "matches": matches}

    def plain(self) -> str:
        """Return the passage for a file or a pipe, with its matches in Markdown's bold."""
        return "".join(f"**{piece}**" if match else piece for piece, match in self._pieces)

    def styled(self) -> Text:
        """Return the passage for a terminal, with its matches in colour, or else between asterisks."""
        from rich.text import Text

        mark, text = "" if console().color_system else "**", Text()
        for piece, match in self._pieces:
            shown = printable(piece if len(piece) <= _LONGEST_PIECE else piece[:_LONGEST_PIECE] + "…")
            text.append(f"{mark}{shown}{mark}" if match else shown, "bold yellow" if match else None)
        return text
