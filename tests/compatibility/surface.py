"""What the manual shows of the public surface, as a list of facts.

To pin new ones: `python -m tests.compatibility.surface`. Each fact stands alone, so an addition
leaves all earlier ones true, and any other change does not. A result is described by the way to
each of its parts, since the names of its classes are no promise.
"""

import argparse
import dataclasses
import inspect
import re
import sys
import types
import typing
from pathlib import Path

import typer.main
from pydantic import BaseModel

import editgauge
from editgauge.cli import app
from editgauge.results.data import RunInfo
from editgauge.results.summary.records import Summary
from editgauge.suites.generation_records import GenerationRecord

PINNED = Path(__file__).with_name("surface.txt")
JSON_FILES = {"run.json": RunInfo, "summary.json": Summary, "records/<id>.json": GenerationRecord}

_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


def current(project=None):
    """Return every fact, or only those about names that a project's manual shows."""
    shown = shown_in(project) if project else lambda _: True
    facts = {*module_facts(editgauge, shown)}
    facts |= {*command_facts("editgauge", typer.main.get_command(app))}
    for error in editgauge.InputError, editgauge.ResourceError:
        facts.add(f"`editgauge` exits with {error.exit_status} on {error.__name__}")
    for name, kind in JSON_FILES.items():
        facts |= {*member_facts(f"{name}: ", kind, shown)}
    return facts


def shown_in(project):
    """Return a test of whether a name occurs in the manual's Python or between its backticks."""
    pages = [project / "README.md", *(project / "docs").glob("*.md")]
    code = [found for page in pages for found in _CODE.findall(page.read_text(encoding="utf-8"))]
    text = " ".join(c for c in code if c.startswith("```python") or not c.startswith("```"))
    # The word of a command is not the function of that name.
    return set(re.findall(r"\w+", re.sub(r"`editgauge [^`]*`|--[\w-]+", "", text))).__contains__


def module_facts(module, shown):
    for name in filter(shown, module.__all__):
        value, full = getattr(module, name), f"{module.__name__}.{name}"
        yield f"{full} exists"
        if inspect.ismodule(value):
            yield from module_facts(value, shown)
        elif inspect.isclass(value) and issubclass(value, Exception):
            yield from (f"{full} is a {base.__name__}" for base in value.__mro__[1:-2])
        elif inspect.isclass(value):
            yield from member_facts(f"{full}.", value, shown)
        elif callable(value):
            yield from function_facts(full, value, shown)


def function_facts(name, function, shown, within=()):
    hints, parameters = type_hints(function), inspect.signature(function).parameters.values()
    yield f"{name} requires ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, parameter in enumerate(parameters):
        place = f"{name}({parameter.name})"
        yield f"{place} is {parameter.kind.description}"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{place} has position {position}"
        if parameter.default is not parameter.empty:
            yield f"{place} defaults to {show(parameter.default)}"
        yield from (f"{place} may be {c!r}" for c in choices(hints.get(parameter.name)))
    yield f"{name} returns {type_name(hints.get('return'))}"
    yield from member_facts(f"{name}().", hints.get("return"), shown, within)


def member_facts(way, kind, shown, within=()):
    """Describe the shown fields and methods of a class, and theirs in turn."""
    for argument in typing.get_args(kind):
        yield from member_facts(way, argument, shown, within)
    if not is_ours(kind) or kind in within:
        return
    within = (*within, kind)
    for field, annotation in fields(kind).items():
        if shown(field):
            yield f"{way}{field} is {type_name(annotation)}"
            yield from (f"{way}{field} may be {choice!r}" for choice in choices(annotation))
            yield from member_facts(f"{way}{field}.", annotation, shown, within)
    members = {n: v for base in kind.__mro__[::-1] if is_ours(base) for n, v in vars(base).items()}
    for member, value in members.items():
        is_public = shown(member) and not member.startswith(("_", "model_"))
        is_called = member in ("__init__", "__call__") and not fields(kind)
        if isinstance(value, property) and is_public:
            yield f"{way}{member} exists"
        elif inspect.isfunction(value) and (is_public or is_called):
            yield from function_facts(f"{way}{member}", value, shown, within)


def is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("editgauge")


def fields(kind):
    if issubclass(kind, BaseModel):
        hints = {n: type_hints(getattr(kind, n).fget)["return"] for n in kind.model_computed_fields}
        return {name: field.annotation for name, field in kind.model_fields.items()} | hints
    if dataclasses.is_dataclass(kind):
        hints = {n: hint for base in kind.__mro__[::-1] for n, hint in type_hints(base).items()}
        return {name: hint for name, hint in hints.items() if not name.startswith("_")}
    return {}


def type_hints(thing):
    try:
        return typing.get_type_hints(thing)
    except (NameError, TypeError):  # It names a type that exists only for the type checker.
        return inspect.get_annotations(thing)


def type_name(kind):
    """Name a type in words that no release of Python or NumPy changes."""
    if isinstance(kind, list):  # The parameters of a Callable.
        return f"[{', '.join(map(type_name, kind))}]"
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return type(arguments[0]).__name__
    if origin is typing.Annotated:
        return type_name(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return " | ".join(sorted({type_name(argument) for argument in arguments}))
    if origin and origin.__module__ in ("builtins", "collections.abc"):
        return f"{origin.__name__}[{', '.join(map(type_name, arguments))}]"
    if is_ours(kind):
        return "record"
    name = getattr(origin or kind, "__name__", str(kind))
    return {"NoneType": "None", "NDArray": "ndarray", "Ellipsis": "..."}.get(name, name)


def choices(kind):
    if typing.get_origin(kind) is typing.Literal:
        return typing.get_args(kind)
    return [choice for argument in typing.get_args(kind) for choice in choices(argument)]


def show(value):
    return repr(value.as_posix() if isinstance(value, Path) else value)


def command_facts(name, command):
    # Types and defaults come from the function, since Typer's own record of them varies by release.
    function = inspect.unwrap(command.callback or (lambda: None))
    hints, declared = type_hints(function), inspect.signature(function).parameters
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    required = []
    for parameter in command.params:
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter) + 1}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        hint, default = hints[parameter.name], declared[parameter.name].default
        if default is inspect.Parameter.empty:
            required.append(spellings[0])
        for spelling in spellings:
            place = f"`{name}` {spelling}"
            yield f"{place} takes {type_name(hint)}"
            if default is not inspect.Parameter.empty:
                yield f"{place} defaults to {show(getattr(default, 'default', default))}"
            yield from (f"{place} may be {choice!r}" for choice in choices(hint))
    yield f"`{name}` requires ({', '.join(required)})"
    for word, below in getattr(command, "commands", {}).items():
        yield from command_facts(f"{name} {word}", below)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--breaking", action="store_true", help="drop facts that no longer hold")
    parser.add_argument("--project", type=Path, default=PINNED.parents[2], help="whose manual")
    options, true = parser.parse_args(), current()
    facts = current(options.project) | (pinned() & true)
    if not options.breaking and (broken := pinned() - true):
        sys.exit("\n".join(["These no longer hold, so nothing was written:", *sorted(broken)]))
    PINNED.write_text("\n".join(sorted(facts)) + "\n", encoding="utf-8", newline="\n")
    print(f"Pinned {len(facts)} facts.")


if __name__ == "__main__":
    main()
