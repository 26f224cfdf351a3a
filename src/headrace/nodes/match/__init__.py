"""Nodes that relate rows to each other, or to rules."""
