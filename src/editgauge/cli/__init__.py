"""The `editgauge` command. Modules here import the library late, so that `--help` is quick."""

import atexit
import gc
import json
import logging
import sys
import traceback
from collections.abc import Sequence
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from editgauge.cli import (
    adapter,
    audit,
    best,
    cache,
    calibrate,
    check,
    compare,
    demo,
    discover,
    download,
    freeze,
    generate,
    inspect,
    paper,
    probe,
    protocol,
    release,
    report,
    review,
    score,
    sensitivity,
    serve,
    study,
    tryon,
    verify,
)
from editgauge.cli.streams import HarmlessFormatter, forgiving_streams, say
from editgauge.core.errors import EditgaugeError, InputError, ResourceError, error_as_json
from editgauge.core.version import __version__
from editgauge.core.wording import naming_flags

_INTERRUPTED = 130
_COMMANDS_BY_JOB = {
    "Score edits": ("inspect", "demo", "check", "score"),
    "Check in production": ("serve", "download"),
    "Decide": ("compare", "best", "discover"),
    "Report": ("report", "tryon-paper"),
    "Ask people": ("review", "study", "calibrate"),
    "Make edits": ("generate", "tryon", "adapter"),
    "Test a benchmark": ("audit", "probe", "sensitivity"),
    "Publish a benchmark": ("freeze", "release", "verify"),
    "Look at settings and storage": ("protocol", "cache"),
}


class _GroupedByJob(TyperGroup):
    """Typer groups commands only in its rich help, which is slow to load."""

    def invoke(self, ctx: Any) -> Any:
        arguments = [*ctx.args]
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "format_message"):  # Typer's own, such as a missing option.
                _print_as_json(InputError(error.format_message()), arguments)
            raise

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in _COMMANDS_BY_JOB.items():
            summaries = (self.commands[name].get_short_help_str(limit=200) for name in names)
            with formatter.section(job):
                formatter.write_dl(
                    list(zip((n.ljust(width) for n in names), summaries, strict=True))
                )


app = typer.Typer(
    cls=_GroupedByJob,
    help="Judge localized generative image edits, slice by slice, without a stored answer.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    inspect.inspect,
    demo.demo,
    check.check,
    score.score,
    report.report,
    compare.compare,
    best.best,
    discover.discover,
    review.review,
    calibrate.calibrate,
    generate.generate,
    tryon.tryon,
    paper.tryon_paper,
    audit.audit,
    probe.probe,
    sensitivity.sensitivity,
    freeze.freeze,
    release.release,
    verify.verify,
    protocol.protocol,
    cache.cache,
    serve.serve,
    download.download,
):
    app.command()(command)
app.add_typer(study.app, name="study")
app.add_typer(adapter.app, name="adapter")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"editgauge {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def _print_as_json(error: EditgaugeError, arguments: Sequence[str]) -> None:
    # A command that has printed its result must not get a second document.
    if "--json" in arguments and not getattr(sys.stdout, "has_written", False):
        print(json.dumps(error_as_json(error), indent=2))


def _fail(error: EditgaugeError, arguments: list[str] | None) -> NoReturn:
    for problem in error.problems if isinstance(error, InputError) else (str(error),):
        say(f"Error: {problem}", to=sys.stderr)
    _print_as_json(error, sys.argv if arguments is None else arguments)
    sys.exit(error.exit_status)


def _tidy_cache() -> None:
    # Nothing used it, and `--help` stays quick.
    if "editgauge.core.cache.store" not in sys.modules:
        return
    from editgauge.core.cache.leases import end_leases
    from editgauge.core.cache.store import cache_folder
    from editgauge.core.cache.upkeep import keep_within_cap

    end_leases()
    keep_within_cap(cache_folder())


@forgiving_streams()
@naming_flags()
def main(arguments: list[str] | None = None) -> None:
    """Run a command, and turn the errors that are meant for users into messages and statuses."""
    if arguments is None:
        # The process is ours. Searching the libraries' objects for cycles, while they load and at
        # exit, would take a quarter of a short command's time.
        gc.set_threshold(50_000, 20, 100)
        atexit.register(gc.freeze)
        # Freeing a block of under 32 MiB raises glibc's M_MMAP_THRESHOLD to its size. Smaller ones
        # are then reused, which spares a tenth of the work on pixels.
        bytes(31 * 2**20)
    log, handler = logging.getLogger("editgauge"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(HarmlessFormatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        try:
            app(arguments, prog_name="editgauge")
        except SystemExit as stop:
            if stop.code == _INTERRUPTED:
                print("\nInterrupted.", file=sys.stderr)
            else:
                _tidy_cache()
            raise
        finally:
            sys.stdout.flush()  # Here, so that a failure to write is still ours to report.
    except EditgaugeError as error:
        _fail(error, arguments)
    except OSError as error:
        _fail(ResourceError(str(error)), arguments)
    except MemoryError:
        _fail(ResourceError("out of memory. Free some, or lower --batch-size."), arguments)
    except Exception:  # Python's own status for this is 1, which CI would read as a regression.
        traceback.print_exc()
        _fail(EditgaugeError("editgauge failed unexpectedly. Please report the above."), arguments)
    finally:
        log.removeHandler(handler)
