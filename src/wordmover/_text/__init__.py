"""From text to words, weights and vectors."""
