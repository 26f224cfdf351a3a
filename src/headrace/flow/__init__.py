"""The flow document, and planning it node by node."""
