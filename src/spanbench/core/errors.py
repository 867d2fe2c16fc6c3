"""The one exception that means "your input is wrong", as opposed to a bug."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, shown without a traceback."""


def describe(error: BaseException) -> str:
    """Any exception as one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
