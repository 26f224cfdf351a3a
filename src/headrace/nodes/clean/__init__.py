"""Nodes that tidy the values of columns."""
