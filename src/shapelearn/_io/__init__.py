"""Reading and writing landmark files and tables."""

from shapelearn._io.index_tables import read_index_table
from shapelearn._io.names import match_landmarks
from shapelearn._io.reading import read, read_chunks
from shapelearn._io.table_output import table_to_csv, write_table
from shapelearn._io.writing import FORMATS, write

__all__ = [
    "FORMATS",
    "match_landmarks",
    "read",
    "read_chunks",
    "read_index_table",
    "table_to_csv",
    "write",
    "write_table",
]
