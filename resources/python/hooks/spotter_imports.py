"""Patches a module once the program imports it, so that a hook loads nothing that the program does not."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class PatchingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, patches: list[Callable[[ModuleType], None]]) -> None:
        self.spec = spec
        self.patches = patches
        self.real: Any = spec.loader

    def __getattr__(self, name: str) -> object:
        return getattr(self.real, name)

    def exec_module(self, module: ModuleType) -> None:
        self.spec.loader = module.__loader__ = self.real
        self.real.exec_module(module)
        for patch in self.patches:
            patch(module)


class ImportWatcher:
    def __init__(self) -> None:
        self.patches: dict[str, list[Callable[[ModuleType], None]]] = {}
        # Another import hook may ask every finder in turn, this one included.
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.patches or name in self.finding:
            return None
        self.finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self.finding.discard(name)
        if spec and spec.loader:
            vars(spec)["loader"] = PatchingLoader(spec, self.patches[name])
        return spec


WATCHER = ImportWatcher()
sys.meta_path.insert(0, WATCHER)


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        WATCHER.patches.setdefault(name, []).append(patch)
