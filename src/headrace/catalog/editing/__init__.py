"""Correcting a table by hand. A row is known by its key, and every value travels as text."""
