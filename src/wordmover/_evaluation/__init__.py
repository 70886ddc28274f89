"""The quality of WMD and WRD on labelled data, beside two baselines."""

from wordmover._evaluation.neighbours import Classification, Cutoff, classify
from wordmover._evaluation.pairs import PairScore, score_pairs

__all__ = ["Classification", "Cutoff", "PairScore", "classify", "score_pairs"]
