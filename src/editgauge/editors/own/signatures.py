"""Which arguments a user's function takes, known where possible without importing it."""

import ast
import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from editgauge.core.errors import suggest

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class Signature:
    """A function's keyword arguments.

    Attributes:
        open_ended: It has `**kwargs`.
    """

    names: tuple[str, ...]
    required: tuple[str, ...]
    open_ended: bool

    def takes(self, name: str) -> bool:
        """Say whether it can be given this keyword."""
        return self.open_ended or name in self.names

    def faults(self, given: Collection[str], settings: Collection[str]) -> Iterator[str]:
        """Name the settings that it does not take, and the arguments that it would lack."""
        for key in settings:
            if not self.takes(key):
                yield f"takes no '{key}', which is in settings. {suggest(key, self.names)}"
        for name in self.required:
            if name not in given and name not in settings:
                yield (
                    f"needs '{name}', but its track gives only {', '.join(given)}. "
                    "Rename it, give it a default, or change the track."
                )


def signature_of(function: Callable[..., object]) -> Signature:
    """Inspect any callable."""
    every = inspect.signature(function).parameters.values()
    named = [parameter for parameter in every if parameter.kind in _BY_NAME]
    return Signature(
        names=tuple(parameter.name for parameter in named),
        required=tuple(p.name for p in named if p.default is p.empty),
        open_ended=any(parameter.kind is parameter.VAR_KEYWORD for parameter in every),
    )


def signature_in(file: Path, name: str) -> Signature | None:
    """Read a plain `def`, since importing its file may load a model. None if it is not one.

    Raises:
        SyntaxError: The file is not Python.
    """
    tree = ast.parse(file.read_bytes(), file.name)
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name]
    rebound = any(
        isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        for node in ast.walk(tree)
    )
    if len(found) != 1 or found[0].decorator_list or rebound:
        return None
    spec = found[0].args
    required = spec.args[: max(0, len(spec.args) - len(spec.defaults))]
    required += [a for a, value in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if not value]
    return Signature(
        names=tuple(argument.arg for argument in (*spec.args, *spec.kwonlyargs)),
        required=tuple(argument.arg for argument in required),
        open_ended=spec.kwarg is not None,
    )
