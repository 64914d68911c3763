"""docs/reference is current, and has every public name."""

import inspect
import re
from operator import attrgetter

import hypembed as he
from tools import reference

MEMBERS = {name: one for names in reference.SECTIONS.values() for name, one in names.items()}
SUBJECTS = {name: attrgetter(name)(he) for name in MEMBERS}


def test_the_pages_are_current():
    stale = [
        path.name for path, text in reference.pages().items() if path.read_text("utf-8") != text
    ]
    assert not stale, "run `make reference`"


def test_every_public_name_is_listed():
    missing = [
        name
        for module in (he, he.bounds, he.gnn, he.nn, he.trees)
        for name in module.__all__
        if getattr(module, name) not in SUBJECTS.values()
    ]
    assert missing == ["__version__"]


def test_every_name_has_a_docstring_of_its_own():
    # Python gives a dataclass or a named tuple its signature for one.
    assert [
        name
        for name, one in SUBJECTS.items()
        if not one.__doc__ or one.__doc__.startswith(f"{one.__name__}(")
    ] == []


def test_no_function_hides_its_options():
    assert [
        name
        for name, one in SUBJECTS.items()
        if inspect.isfunction(one) and "**" in reference.call(name, one)
    ] == []


def has_member(owner, name):
    """On the class, or declared or assigned in its source or that of a base."""
    ours = (base for base in owner.__mro__ if base.__module__.startswith("hypembed"))
    declaration = re.compile(rf"^    {name}:|\bself\.{name}\b[^(\n]* = ", re.MULTILINE)
    return hasattr(owner, name) or any(declaration.search(inspect.getsource(one)) for one in ours)


def test_every_promised_member_exists():
    assert not has_member(he.Embedding, "point")
    assert [
        f"{name}.{member}"
        for name, members in MEMBERS.items()
        for member in members.split()
        if member != "()" and not has_member(SUBJECTS[name], member)
    ] == []
