"""How a remote service fails."""

from firstrung.errors import FirstrungError


class ServiceError(FirstrungError):
    """A service gave no usable answer. The message names the service."""

    status: int | None = None  # That of HTTP, if it was the cause.


class TransientError(ServiceError):
    """A failure that may pass, so that the request is worth repeating."""


class RowLimitError(ServiceError):
    """A reply lacks rows. A smaller request may get them all."""


class TimeLimitError(ServiceError):
    """The service ended a query that took too long. A smaller one may finish."""
