"""Write the parts of the manual that come from the code: `python -m tools.reference`."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from editgauge.cli import app
from editgauge.core.column import Column
from editgauge.metrics.registry import LATER_VERSIONS, METRICS
from editgauge.metrics.standard.distribution import SetMetric
from editgauge.protocols.files import load_protocol
from editgauge.protocols.versions import BUILT_IN, VERSIONED

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- Written by `make docs` from here on. -->\n"


def commands(command: Any = None, name: str = "editgauge") -> Iterator[tuple[str, Any]]:
    """Yield every command and group of commands, with its full name."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def command_reference() -> str:
    """Return a section for each command, with what its `--help` says."""
    leaves = {name: command for name, command in commands() if not hasattr(command, "commands")}
    lines = ["| Command | What it does |", "|---|---|"]
    for name, command in leaves.items():
        summary = _cell(inspect.cleandoc(command.help).partition("\n\n")[0])
        lines.append(f"| [`{name.partition(' ')[2]}`](#{name.replace(' ', '-')}) | {summary} |")
    for name, command in leaves.items():
        context = command.context_class(command, info_name=name, terminal_width=100)
        lines += ["", f"## {name}", "", "```text", command.get_help(context), "```"]
    return "\n".join(lines)


def column_table() -> str:
    """Return a row for each column of each built-in metric."""
    older = [name for name, path in VERSIONED.items() if path not in BUILT_IN.values()]
    protocols = {name: load_protocol(name).metrics for name in sorted([*BUILT_IN, *older])}
    every = [*METRICS.built_in.items(), *((name, m) for (name, _), m in LATER_VERSIONS.items())]
    rows = [["Column", "Measures", "Range", "Better", "Metric", "Needs", "Protocols"], ["---"] * 7]
    for name, metric in sorted(every, key=lambda entry: entry[0]):
        using = ", ".join(
            protocol for protocol, metrics in protocols.items() if type(metrics.get(name)) is metric
        )
        shared = [f"`{name}` v{metric.version}", ", ".join(metric.requires), using]
        if issubclass(metric, SetMetric):
            names = ", ".join(f"`{column}`" for column in metric.names)
            rows.append([names, "[Whole sets](sets-and-parity.md#set-scores)", "", "", *shared])
        rows += [[*_describe(column), *shared] for column in metric.columns]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows)


def fresh_pages() -> dict[Path, str]:
    """Return each page as it should be: its own words up to the mark, then the code's."""
    parts = {DOCS / "cli.md": command_reference(), DOCS / "metrics.md": column_table()}
    return {
        page: f"{page.read_text('utf-8').partition(MARK)[0]}{MARK}\n{part}\n"
        for page, part in parts.items()
    }


def _describe(column: Column) -> list[str]:
    low = "−∞" if column.low is None else f"{column.low:g}".replace("-", "−")
    high = "∞" if column.high is None else f"{column.high:g}"
    return [
        f"`{column.name}`",
        column.description + " (experimental)" * column.experimental,
        f"{low} to {high} {column.unit}",
        "Higher" if column.higher_is_better else "Lower",
    ]


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    for path, text in fresh_pages().items():
        path.write_text(text, "utf-8")
