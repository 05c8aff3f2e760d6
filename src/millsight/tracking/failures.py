"""The ways in which a store fails that a caller may want to tell apart."""

from millsight.errors import StoreError


class NoStore(StoreError):
    """Nothing has been trained here."""


class NotFound(StoreError):
    """What was asked for is not in the store."""


class Rejected(StoreError):
    """The request is not valid, or what it would create exists."""


class Unreachable(StoreError):
    """The server does not answer."""
