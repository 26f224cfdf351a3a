"""Plans as SQL. One compiler serves every database; a dialect is a table of what differs."""
