"""`editgauge adapter`."""

import typer

from editgauge.cli.adapter.merge import merge
from editgauge.cli.adapter.sweep import sweep
from editgauge.cli.adapter.train import train

app = typer.Typer(
    help="Train and merge expert adapters for the try-on pipeline.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(train)
app.command()(merge)
app.command()(sweep)
