"""`Classifier`: labels for texts."""
