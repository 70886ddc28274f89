"""What differs between two texts as they are written, and whether it is material."""
