"""A plan in words, and its HTML."""
