"""Other people's code: installed plugins, and objects named as `module:name` or `file.py:name`."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError

GROUP = "editgauge"
"""The one entry-point group. An entry is named `<kind>.<name>`, such as `metric.sharpness`."""

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """The built-in things of one kind, then the installed ones, each imported on first use.

    If `base` is given, an installed one must be a subclass or an instance of it, as the
    built-in ones are.
    """

    def __init__(self, kind: str, built_in: Mapping[str, T], base: type | None = None) -> None:
        self._base = base
        self.built_in = dict(built_in)
        self._prefix = f"{kind}."

    def __getitem__(self, name: str) -> T:
        entries = list(_installed(*sys.path).select(name=self._prefix + name))
        if len(entries) + (name in self.built_in) > 1:
            owners = " and ".join(entry.value for entry in entries)
            raise InputError(f"'{self._prefix}{name}' is defined twice. Rename it in {owners}.")
        if not entries:
            return self.built_in[name]
        try:
            found: T = entries[0].load()
        except Exception as error:
            raise InputError(
                f"The plugin {entries[0].value} failed to load: {error!r}. Fix or uninstall it."
            ) from error
        classes = all(isinstance(thing, type) for thing in self.built_in.values())
        kind = found if classes else type(found)
        if self._base and not (isinstance(kind, type) and issubclass(kind, self._base)):
            wanted = f"{'a subclass' if classes else 'an instance'} of {self._base.__name__}"
            raise InputError(f"The plugin {entries[0].value} must be {wanted}.")
        return found

    def __iter__(self) -> Iterator[str]:
        names = (entry.name for entry in _installed(*sys.path))
        added = sorted(n.removeprefix(self._prefix) for n in names if n.startswith(self._prefix))
        return iter(dict.fromkeys([*self.built_in, *added]))

    def __len__(self) -> int:
        return sum(1 for _ in self)


@cache
def _installed(*search_path: str) -> EntryPoints:
    """Remembered for each search path, since it reads every installed package's metadata."""
    return entry_points(group=GROUP)


def load_object(spec: str, *, beside: Path) -> Any:
    """Import `package.module:name`, or `file.py:name` with the file's path taken from `beside`."""
    where, _, name = spec.rpartition(":")
    if not (where and name.isidentifier()):
        raise InputError(f"'{spec}' names no Python object. Write module:name or file.py:name.")
    file = beside / where if where.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"{spec}: {file} does not exist. Check the path.")
    try:
        module = _import_file(file) if file else importlib.import_module(where)
    except Exception as error:
        raise InputError(f"{spec}: importing it failed with {error!r}. Fix that first.") from error
    if not hasattr(module, name):
        raise InputError(f"{spec}: {where} has no '{name}'. Check the name.")
    return getattr(module, name)


def _import_file(file: Path) -> ModuleType:
    name = f"editgauge_user_{digest_data(str(file.resolve()))[:12]}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader, "a .py file always has a loader"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
