"""Reading and writing users' files, as the jobs and the command do."""

from wordmover._documents.formats import read_document
from wordmover._tables.opening import TableFile, read_table
from wordmover._tables.saving import write_table

__all__ = ["TableFile", "read_document", "read_table", "write_table"]
