"""`editgauge study`."""

import typer

from editgauge.cli.study.add_rater import add_rater
from editgauge.cli.study.analyze import analyze
from editgauge.cli.study.export import export
from editgauge.cli.study.judge import judge
from editgauge.cli.study.new import new
from editgauge.cli.study.serve import serve

app = typer.Typer(
    help="Run a blind study with people under a written protocol, and check metrics against it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(new)
app.command()(serve)
app.command()(add_rater)
app.command()(judge)
app.command()(analyze)
app.command()(export)
