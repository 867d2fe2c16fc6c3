"""The subcommands, and the one place where bad input becomes a line and an exit code."""

import functools
import traceback
from collections.abc import Callable
from typing import Any

import typer

from spanbench.cli.audit import audit
from spanbench.cli.evaluate import evaluate
from spanbench.cli.run import run
from spanbench.cli.stress import stress_test
from spanbench.cli.verify import verify
from spanbench.errors import InputError

app = typer.Typer(
    help="Does a model learn the physics, or the span of its training data?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _register(command: Callable[..., None], **options: Any) -> None:
    @functools.wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except (InputError, OSError) as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(2) from error
        except (typer.Exit, typer.Abort):
            raise
        except Exception as error:  # Python would exit with 1, which a gate would read as a fail
            traceback.print_exception(error)
            raise typer.Exit(2) from error

    app.command(**options)(guarded)


_FORWARDING = {"allow_extra_args": True, "ignore_unknown_options": True}
_register(run, context_settings=_FORWARDING)
_register(evaluate, context_settings=_FORWARDING)
_register(audit)
_register(stress_test, name="stress-test")
_register(verify)
