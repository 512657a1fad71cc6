"""`editgauge study`."""

import typer

app = typer.Typer(
    help="Run a blind study with people under a written protocol, and check metrics against it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
