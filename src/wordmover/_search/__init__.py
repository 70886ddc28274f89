"""Exact search over arrays. This layer never sees texts, ids or files."""
