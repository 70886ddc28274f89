"""Groups of one table's rows: the table matched with itself, and then clustered."""
