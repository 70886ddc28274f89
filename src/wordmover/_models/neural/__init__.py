"""Transformers: their files, word pieces and runtimes."""
