"""What a user's own encoder must do."""

from typing import Protocol

from numpy.typing import ArrayLike


class Encoder(Protocol):
    """Any object with this method can be a mover's model.

    For `contextual=True` it has `encode_in_context(texts)` instead, which takes a list of word lists
    and returns one array for each, with a row for each word.
    """

    def encode(self, words: list[str], /) -> ArrayLike:
        """Return one row for each word, always the same one. A row of NaN means that it is unknown."""
        ...
