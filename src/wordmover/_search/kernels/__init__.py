"""Compiled code. Callers check every shape and index before they call it."""
