"""Nodes that combine and reshape tables."""
