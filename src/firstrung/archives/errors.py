"""How a remote service fails."""

from firstrung.errors import FirstrungError


class ServiceError(FirstrungError):
    """A service gave no usable answer. The message names the service."""


class TransientError(ServiceError):
    """A failure that may pass, so that the request is worth repeating."""
