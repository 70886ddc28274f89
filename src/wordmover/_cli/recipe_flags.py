"""Every option of Mover as a flag. A flag that is not given is None, and the library's default holds."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import wordmover as wm
from wordmover._cli.flags import flag

_WEIGHTINGS = ("auto", "uniform", "sif", "idf", "matching")
_LISTED = 12
_OPENING = ("model", "tokenizer", "threads", "device")  # the options that Index.open accepts


@dataclass(frozen=True)
class OpeningFlags:
    """The flags for opening a stored index. They describe this machine, and do not change the recipe."""

    model: Annotated[
        str | None,
        flag("--model", "MODEL", "A vector file, model folder, Hugging Face id or spaCy model."),
    ] = None
    tokenizer: Annotated[
        str | None, flag("--tokenizer", "MOD:FUNC", "Your own function from a text to its words.")
    ] = None
    device: Annotated[str | None, flag("--device", "NAME", "Where a transformer runs, such as cuda.")] = None
    threads: Annotated[int | None, flag("--threads", "N", "How many cores to use. Default: all.", min=1)] = (
        None
    )

    def options(self) -> dict[str, Any]:
        """Return the flags that were given, as Mover's keyword arguments."""
        readers = {"tokenizer": _import_function, "weighting": _weighting, "stop_words": _stop_words}
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return {name: readers[name](value) if name in readers else value for name, value in given.items()}

    def paths(self) -> list[Path]:
        """Return the files and folders that these flags name, so that no output overwrites them."""
        named = (getattr(self, name, None) for name in ("model", "weighting", "stop_words"))
        paths = [Path(name).expanduser() for name in named if name]
        if self.tokenizer:
            defining = inspect.getmodule(_import_function(self.tokenizer))
            modules = defining, sys.modules.get(self.tokenizer.partition(":")[0])
            paths += [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
        return paths

    def open(self, folder: Path) -> "wm.Index":
        """Open a stored index. Raise ValueError if a flag conflicts with the index's own recipe."""
        options = self.options()
        opening = {name: options.pop(name) for name in _OPENING if name in options}
        index = wm.Index.open(folder, **opening)
        if conflicts := index.mover._conflicts(**options):
            name = conflicts[0]
            raise ValueError(
                f"{folder} was built with {name.replace('_', ' ')}: "
                f"{describe(index.mover.recipe.get(name))}, which "
                f"--{name.replace('_', '-')} cannot change. Leave the flag out, or build another index."
            )
        return index


@dataclass(frozen=True)
class RecipeFlags(OpeningFlags):
    metric: Annotated[
        Literal["wrd", "wmd", "cover", "overlap", "relevance"] | None,
        flag("--metric", "NAME", "wrd (the default), wmd, overlap, cover, or relevance for documents."),
    ] = None
    weighting: Annotated[
        str | None,
        flag("--weighting", "NAME|FILE", "auto, uniform, sif, idf, matching, or a table of weights."),
    ] = None
    stop_words: Annotated[
        str | None, flag("--stop-words", "CODE|FILE", "Words to drop: a language, or one word a line.")
    ] = None
    language: Annotated[
        str | None, flag("--language", "CODE", "The texts' language. It chooses the default model.")
    ] = None
    contextual: Annotated[
        bool | None, flag("--contextual", None, "Embed each word in its sentence, so order counts.")
    ] = None
    layer: Annotated[int | None, flag("--layer", "N", "The transformer's layer to take vectors from.")] = None
    converter: Annotated[
        bool | None, flag("--converter", None, "Remove the mean and top directions of raw vectors.")
    ] = None
    normalize: Annotated[
        bool | None,
        flag("--normalize/--no-normalize", None, "WMD on unit vectors (the default) or raw ones."),
    ] = None
    ceiling: Annotated[
        float | None,
        flag("--ceiling", "COST", "For overlap, cover and relevance: where words stop matching."),
    ] = None
    spelling: Annotated[
        float | None, flag("--spelling", "SHARE", "From 0 to 1: the weight of spelling, for typos and codes.")
    ] = None
    order: Annotated[
        float | None, flag("--order", "PRICE", "For wrd and wmd: the price of moving a word across a text.")
    ] = None

    def mover(self) -> "wm.Mover":
        return wm.Mover(**self.options())


def describe(value: Any) -> str:
    """Format one value of a recipe for display."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list):
        listed = ", ".join(map(str, value[:_LISTED]))
        if len(value) > _LISTED:
            listed += ", …"
        return listed or "none"
    if isinstance(value, dict):
        return ", ".join(f"{name} {describe(item)}" for name, item in value.items())
    return "none" if value is None else str(value)


def _weighting(value: str) -> str | dict[str, float]:
    from wordmover._tables.option_files import read_weights

    if value.lower() in _WEIGHTINGS:
        return value.lower()
    if not Path(value).exists():
        raise ValueError(
            f"--weighting takes {', '.join(_WEIGHTINGS)} or a file, and there is no file {value}."
        )
    return read_weights(Path(value))


def _stop_words(value: str) -> str | list[str]:
    from wordmover._tables.option_files import read_stop_words

    is_code = value.replace("-", "").replace("_", "").isalpha() and not Path(value).is_file()
    return value if is_code else read_stop_words(Path(value))


def _import_function(name: str) -> Callable[..., Any]:
    if not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise ValueError(f"--tokenizer takes module:function, such as my_words:split, not {name!r}.")
    if "" not in sys.path:
        # Search the working directory last, so that its files cannot shadow a library.
        sys.path.append("")
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot load --tokenizer {name}: {error}.") from None
    if not callable(function):
        raise TypeError(f"--tokenizer {name} is not a function.")
    return function
