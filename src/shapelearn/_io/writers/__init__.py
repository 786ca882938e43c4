"""Writing landmark files and tables."""
