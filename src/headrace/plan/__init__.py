"""The plan: immutable relations and expressions that describe a result without computing it."""
