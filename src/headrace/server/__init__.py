"""The HTTP API and the editor's files. A route parses, calls one function and renders."""
