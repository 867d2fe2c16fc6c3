"""The one exception that means "your input is wrong", as opposed to a bug."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, shown without a traceback."""
