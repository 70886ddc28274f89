"""The index: its states, writes, filters and storage."""
