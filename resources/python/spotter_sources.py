"""Imports the user's files from their source, and records what was read."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import os
import sys
import traceback
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType

#: By path, the SHA-256 of each of the user's files as it was imported.
loaded_files: dict[str, str] = {}

#: By the name that it is imported under, the package to install.
PACKAGES = {"strands": "strands-agents", "langchain": "langchain", "langchain_core": "langchain-core"}


class LoadError(Exception):
    """Its message is written for the user."""


class SourceOnlyLoader(machinery.SourceFileLoader):
    """Ignores .pyc files, which miss an edit that keeps the size and falls in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        loaded_files.setdefault(self.path, hashlib.sha256(source).hexdigest())
        return compile(source, self.path, "exec", dont_inherit=True)


def local_finder(folder: str) -> machinery.FileFinder:
    path = Path(folder).absolute()
    is_installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    if is_installed or path.is_relative_to(Path(os.__file__).parent) or not path.is_dir():
        raise ImportError("Not a folder of the user's own code.")
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (SourceOnlyLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def import_file(file: str) -> ModuleType:
    """Imports it under its own name, within its package if it has one, so that relative imports work."""
    path = Path(file)
    root, packages = path.parent, list[str]()
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        packages.insert(0, root.name)
        root = root.parent
    sys.path[:0] = [str(root), os.getcwd()]
    if packages:
        # For `import db`, which works when the file is run as a script.
        sys.path.append(str(path.parent))
    sys.path_hooks.insert(0, local_finder)
    sys.path_importer_cache.clear()
    sys.argv[:] = [file]
    if packages:
        return importlib.import_module(".".join(packages if path.stem == "__init__" else [*packages, path.stem]))

    # A file named like a module that is loaded already must not take its place.
    name = f"spotter_user_{path.stem}" if path.stem in sys.modules else path.stem
    loader = SourceOnlyLoader(name, file)
    spec = machinery.ModuleSpec(name, loader, origin=file)
    spec.has_location = True
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def explain_failure(error: Exception, file: str) -> str:
    """As FILE:LINE: message, with the next step."""
    if isinstance(error, LoadError):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{error.filename}:{error.lineno}: {error.msg.rstrip('.')}. Correct the syntax."
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in loaded_files]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else file
    advice = "Correct it, so that the file can be imported."
    if isinstance(error, ModuleNotFoundError):
        advice = f"Correct the import, or install the package for {sys.executable}."
        if package := PACKAGES.get(error.name or ""):
            advice = (
                f'On Python 3.10 or later, run: "{sys.executable}" -m pip install {package}. '
                "Or set SPOTTER_PYTHON to an interpreter that has it."
            )
    return f"{place}: {type(error).__name__}: {str(error)[:4000].rstrip('.')}. {advice}"
