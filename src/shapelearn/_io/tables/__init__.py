"""Tables of coordinates: their cells, and finding their layout."""
