"""scikit-learn estimators that take raw texts."""

from wordmover._support.errors import require as _require

_require("sklearn", "sklearn", "wordmover.integrations.sklearn")

from wordmover.integrations.sklearn._classifier import WordMoverClassifier  # noqa: E402
from wordmover.integrations.sklearn._transformer import WordMoverTransformer  # noqa: E402

__all__ = ["WordMoverClassifier", "WordMoverTransformer"]
