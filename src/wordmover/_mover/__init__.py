"""The recipes that turn texts into piles and distances."""
