"""The catalog as flows use it: reading, writing, cursors and virtual tables."""
