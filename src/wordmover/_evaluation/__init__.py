"""The quality of the metrics on labelled data, beside baselines."""

from wordmover._evaluation.neighbours import Classification, Cutoff, classify
from wordmover._evaluation.pairs import PairScore, score_pairs

__all__ = ["Classification", "Cutoff", "PairScore", "classify", "score_pairs"]
