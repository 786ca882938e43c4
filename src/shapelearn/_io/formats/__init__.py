"""Readers of landmark formats other than tables, a module each."""
