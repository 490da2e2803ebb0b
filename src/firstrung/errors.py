"""The errors that a user can act on."""


class FirstrungError(Exception):
    """A failure whose message says what to do. Shown as one line, not a traceback."""


class InputError(FirstrungError, ValueError):
    """A table, setting or argument that cannot be used."""


class FitError(FirstrungError):
    """A fit that gave no result that can be trusted."""
