"""The index, its cascade of bounds and its storage."""
