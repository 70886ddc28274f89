"""The `where` option: from conditions to the texts that may be hits."""
