"""The refusals that a caller tells apart from other mistakes."""

from headrace.errors import HeadraceError


class NotFound(HeadraceError):
    """What was asked for does not exist, or no longer does."""


class TooLarge(HeadraceError):
    """An upload past the limit."""
