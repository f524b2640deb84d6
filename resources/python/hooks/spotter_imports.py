"""Patches a module once the program imports it, so that a hook loads nothing that the program does not."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


class ImportWatcher:
    def __init__(self) -> None:
        self.patches: dict[str, Callable[[ModuleType], None]] = {}
        self.finding: set[str] = set()

    def find_spec(self, name: str, _path: Sequence[str] | None, _target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.patches or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.remove(name)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            # A loader can serve several modules.
            if module.__name__ == name:
                self.patches[name](module)

        setattr(spec.loader, "exec_module", execute_and_patch)  # noqa: B010
        return spec


WATCHER = ImportWatcher()
sys.meta_path.insert(0, WATCHER)


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        WATCHER.patches[name] = patch
