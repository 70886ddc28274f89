"""Reading users' files and data frames into Arrow tables, and writing them back."""
