"""Writing files, one module a format."""
