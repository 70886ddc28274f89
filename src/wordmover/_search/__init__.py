"""Exact search on arrays. It knows of no text, id or file."""
