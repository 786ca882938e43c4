"""Reading and writing landmark files and tables."""

from shapelearn._io.reading import read, read_chunks
from shapelearn._io.table_output import table_to_csv, write_table

__all__ = ["read", "read_chunks", "table_to_csv", "write_table"]
