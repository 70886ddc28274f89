"""Where an index keeps its texts and its segments: in memory, or in a folder."""
