"""Ids, sheets of labels, and choosing specimens by them."""
