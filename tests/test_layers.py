"""Imports point one way, as docs/architecture.md lists the folders, and only cli/ knows flags."""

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


def definitions(statements):
    """Each name that these statements assign or define, with the code that gives its value."""
    for node in statements:
        if isinstance(node, ast.FunctionDef):
            yield from ((node.name, one) for one in ast.walk(node) if isinstance(one, ast.Return))
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                names = (one.id for one in ast.walk(target) if isinstance(one, ast.Name))
                yield from ((name, node.value) for name in names)


def starts_a_message(node):
    called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
    return called in ("InputError", "warn", "line_error", "refuse_any") or "check_" in called


def flags_in_messages(source):
    """The flags in errors and warnings, and in the names of the module that they are built from."""
    module, flags = ast.parse(source), set()
    shared = list(definitions(module.body))
    for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)):
        known = [*shared, *definitions(ast.walk(function))]
        calls = filter(starts_a_message, ast.walk(function))
        parts, followed = [part for call in calls for part in (*call.args, *call.keywords)], set()
        while parts:
            for node in ast.walk(parts.pop()):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    flags.update(re.findall(r"(?<![\w!-])--(?:[a-z][a-z-]*|$)", node.value))
                elif isinstance(node, ast.Name) and node.id not in followed:
                    followed.add(node.id)
                    parts += [value for name, value in known if name == node.id]
    return flags


def test_a_flag_is_found_wherever_a_message_takes_it_from():
    source = """
ADVICE = "pass --shared"
def remedy(): return "pass --returned"
def read():
    local, pattern = "pass --local", None
    hint = "a result may name --this"
    warn(f"pass --direct, {local} or {ADVICE}")
    raise InputError(remedy())
"""
    assert flags_in_messages(source) == {"--direct", "--local", "--shared", "--returned"}


def test_errors_and_warnings_outside_the_command_line_name_no_flag():
    sources = {
        name: path.read_text(encoding="utf-8")
        for name, path in MODULES.items()
        if not name.startswith("hypembed.cli")
    }
    found = {name: flags_in_messages(text) for name, text in sources.items() if "--" in text}
    assert not {name: flags for name, flags in found.items() if flags}
