"""Plumbing that every layer shares: threads, progress, warnings, folders and limits."""
