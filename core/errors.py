"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file or a setting cannot be used. The message gives the place, what was expected and the remedy."""
