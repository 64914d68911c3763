"""Imports point one way, as docs/architecture.md lists the folders."""

import ast
import graphlib
import re
from pathlib import Path

import hypembed

PACKAGE = Path(hypembed.__file__).parent


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imported_by(path):
    """The package's modules that this one imports anywhere, in functions and for types too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module in MODULES:
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in inner)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)


IMPORTS = {name: set(imported_by(path)) for name, path in MODULES.items()}


def test_no_modules_import_each_other_in_a_cycle():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_a_folder_imports_only_from_those_listed_before_it():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
    folders = re.findall(r"^\| `(\w+)/` \|", page, re.MULTILINE)
    assert set(folders) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    places = {
        name: folders.index(name.split(".")[1])
        for name in MODULES
        if name.count(".") and "__main__" not in name
    }
    backwards = [
        (name, other)
        for name in places
        for other in IMPORTS[name]
        if places.get(other, -1) > places[name]
    ]
    assert not backwards
