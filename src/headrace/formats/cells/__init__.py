"""Tables of loose cells, as text files and sheets hold them: finding the table, typing its columns.

All of a file is looked at once, and what was found is remembered. Rows are then read from regular
CSV: the file itself if it is that, and else a tidy copy.
"""
