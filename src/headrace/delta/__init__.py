"""Delta tables at any path: write modes, SCD2, change feeds and upkeep. It knows no catalog."""
