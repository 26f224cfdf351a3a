"""Compiling plans for engines, choosing one, and executing on it."""
