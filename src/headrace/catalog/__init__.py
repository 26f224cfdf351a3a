"""Named tables: their namespaces, cursors and upkeep. Every call takes the acting user."""
