"""Flows written in Python: each call on a frame adds a node."""
