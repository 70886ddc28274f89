"""The quality of the metrics on labelled data, beside baselines."""
