"""Whole jobs on users' documents and tables."""
