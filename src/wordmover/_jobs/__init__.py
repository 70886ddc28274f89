"""The jobs that each fit in one file: `search`, `score` and `warm_up`."""
