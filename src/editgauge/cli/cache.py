"""`editgauge cache`."""

from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_warnings


def cache(
    cap: Annotated[
        str | None, Option(metavar="SIZE|none", help="Keep at most this much from now on.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Delete all that it holds.")] = False,
    json: options.Json = False,
) -> None:
    """Show the cache's folder and size, cap it, or clear it.

    \b
    Example:
      editgauge cache --cap 5GB
    """
    from rich.filesize import decimal

    state = editgauge.manage_cache(cap=cap, clear=clear)
    if json:
        print(state.model_dump_json(indent=2))
    else:
        print(f"Folder: {state.folder}")
        unpacked = f", of which {decimal(state.unpacked)} unpacked images" * bool(state.unpacked)
        print(f"Size:   {decimal(state.size)} in {state.files:,} files{unpacked}")
        print(f"Cap:    {'none' if state.cap is None else decimal(state.cap)}")
        if clear or state.freed:
            print(f"Freed:  {decimal(state.freed)}")
    if state.in_use:
        print_warnings((f"{decimal(state.in_use)} stayed, since a running program needs it.",))
