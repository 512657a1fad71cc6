"""`editgauge study`."""

import typer

from editgauge.cli.study.analyze import analyze

app = typer.Typer(
    help="Run a blind study with people under a written protocol, and check metrics against it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(analyze)
