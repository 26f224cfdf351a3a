"""Nodes that choose, change and add columns."""
