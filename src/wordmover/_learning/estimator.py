"""What both models share: scikit-learn's conventions, and a saved folder.

They inherit nothing from scikit-learn, so that a saved model loads and predicts without it.
"""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import safetensors.numpy
from xxhash import xxh3_64_hexdigest

from wordmover._mover.mover import Mover, mover_of, recipe_of
from wordmover._recipes.saved_folder import load_folder, save_folder
from wordmover._recipes.saved_recipe import Overrides, describe, restore
from wordmover._support.arrays import Array
from wordmover._support.errors import damaged, require
from wordmover._support.files import create_like, new_name, sync
from wordmover._text.lexicon import Tokenizer


def from_sklearn(module: str) -> Any:
    require("sklearn", "sklearn", "Learning from labels")
    return require(f"sklearn.{module}", "sklearn", "Learning from labels")


class Estimator:
    _KIND: ClassVar[str]
    mover: Mover | None
    mover_: Mover

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Replace some of the constructor's arguments for the next `fit`, and return self."""
        if strays := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(strays)!r}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not None)
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mover_")

    def __sklearn_tags__(self) -> Any:
        utils = from_sklearn("utils")
        return utils.Tags(
            estimator_type="classifier",
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags(),
            input_tags=utils.InputTags(string=True, two_d_array=False),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its recipe to a folder, and return None. Nothing is pickled.

        Raises FileExistsError if the folder holds other files, and no saved model of this kind.
        """
        self._check_fitted()
        facts, arrays = self._state()
        data = safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in arrays.items()})

        def write(folder: Path, access: Path | None) -> dict[str, Any]:
            file = folder / f"{new_name()}.arrays"
            create_like(file, access)
            file.write_bytes(data)
            sync(file)
            mover = describe(recipe_of(self.mover_), folder, access)
            return {"mover": mover, "arrays": file.name, "xxh3": xxh3_64_hexdigest(data), **facts}

        save_folder(path, self._KIND, write)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        model: Any = None,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
        device: str | None = None,
    ) -> Self:
        """Return the model that was saved in a folder. The options and errors are those of `Index.open`."""
        folder, saved = load_folder(path, cls._KIND)
        file = folder / Path(saved["arrays"]).name
        if not file.is_file() or xxh3_64_hexdigest(data := file.read_bytes()) != saved["xxh3"]:
            raise damaged(file, "it is missing or altered")
        loaded = cls()
        recipe = restore(saved["mover"], folder, Overrides(model, tokenizer, threads, device))
        loaded.mover = loaded.mover_ = mover_of(recipe)
        loaded._restore(saved, safetensors.numpy.load(data))
        return loaded

    @staticmethod
    def _default_mover(**options: Any) -> Mover:
        """Return the model's default mover. Each option replaces one part of its recipe."""
        raise NotImplementedError

    def _given_mover(self) -> Mover:
        from_sklearn("base")  # raises for a missing extra before the slow work starts
        return self._default_mover() if self.mover is None else self.mover

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise from_sklearn("exceptions").NotFittedError(f"Call fit before you use this {self._KIND}.")

    def _state(self) -> tuple[dict[str, Any], Mapping[str, Array]]:
        """What was learned, apart from the mover: JSON, and arrays."""
        raise NotImplementedError

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        raise NotImplementedError
