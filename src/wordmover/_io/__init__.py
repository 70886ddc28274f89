"""Users' tables and documents: from files and frames to Arrow, and back."""
