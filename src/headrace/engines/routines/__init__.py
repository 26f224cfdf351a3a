"""What `Opaque` relations compute, the same way on every engine.

A routine is a module whose `run` takes a frame for each table and then the options. The columns
of the frame it gives count by position, and are cast to the relation's types.
"""
