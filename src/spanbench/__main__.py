"""`python -m spanbench` is the `spanbench` command."""

from spanbench.cli.main import app

app(prog_name="spanbench")
