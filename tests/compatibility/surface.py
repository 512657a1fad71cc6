"""The public surface as a list of facts. To pin new ones: `python -m tests.compatibility.surface`.

Each fact stands alone, so an addition leaves all earlier ones true, and any other change does not.
"""

import argparse
import dataclasses
import inspect
import sys
import types
import typing
from pathlib import Path

import typer.main
from pydantic import BaseModel

import editgauge
from editgauge.cli import app
from editgauge.study.web.app import make_app

PINNED = Path(__file__).with_name("surface.txt")


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


def current():
    commands = command_facts("editgauge", typer.main.get_command(app))
    return {*module_facts(editgauge, set()), *commands, *route_facts()}


def module_facts(module, seen):
    for name in module.__all__:
        value, full = getattr(module, name), f"{module.__name__}.{name}"
        yield f"{full} exists"
        if inspect.ismodule(value):
            yield from module_facts(value, seen)
        elif inspect.isclass(value):
            yield from type_facts(value, seen)
        elif callable(value):
            yield from function_facts(full, value, seen)


def function_facts(name, function, seen):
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
    yield from type_facts(hints.get("return"), seen)


def type_facts(kind, seen):
    """Describe a result's class, and those of its fields."""
    for argument in typing.get_args(kind):
        yield from type_facts(argument, seen)
    if not (inspect.isclass(kind) and kind.__module__.startswith("editgauge")) or kind in seen:
        return
    seen.add(kind)
    name = kind.__name__
    if issubclass(kind, Exception):
        yield f"{name} has the exit status {getattr(kind, 'exit_status', None)}"
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-2])
    for field, annotation in fields(kind).items():
        yield f"{name}.{field} is {type_name(annotation)}"
        yield from (f"{name}.{field} may be {choice!r}" for choice in choices(annotation))
        yield from type_facts(annotation, seen)
    for member, value in vars(kind).items():
        if isinstance(value, property) and not member.startswith("_"):
            yield f"{name}.{member} exists"
        elif inspect.isfunction(value) and not member.startswith(("_", "model_")):
            yield from function_facts(f"{name}.{member}", value, seen)


def fields(kind):
    if issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind):
        return {n: hint for n, hint in type_hints(kind).items() if not n.startswith("_")}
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


def route_facts():
    for route in make_app(collector=None).routes:
        for method in getattr(route, "methods", {"GET"}):
            yield f"study server: {method} {route.path}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--breaking", action="store_true", help="drop facts that no longer hold")
    breaking, facts = parser.parse_args().breaking, current()
    if not breaking and (broken := pinned() - facts):
        sys.exit("\n".join(["These no longer hold, so nothing was written:", *sorted(broken)]))
    PINNED.write_text("\n".join(sorted(facts)) + "\n", encoding="utf-8", newline="\n")
    print(f"Pinned {len(facts)} facts.")


if __name__ == "__main__":
    main()
