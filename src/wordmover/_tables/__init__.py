"""Users' tables: from files and frames to Arrow, and back."""
