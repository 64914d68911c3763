"""Write the reference from the docstrings and the commands' help: `python -m tools.reference`."""

import dataclasses
import inspect
import re
import textwrap
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import typer

import hypembed
import hypembed.readers
from hypembed.cli import app
from hypembed.support.results import Result

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
SECTIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NOTICE = "<!-- Written by `make reference`. Edit {}, and not this page. -->"
# A docstring's heading, such as "Args:", with the indented lines below it.
LISTING = re.compile(r"^(\w+):\n((?: {4}.*\n?)+)", re.MULTILINE)
ENTRY = re.compile(r"^ {4}([\w*]+(?:, \w+)*): (.*(?:\n {8}.*)*)", re.MULTILINE)


def escaped(text: str) -> str:
    """Plain text as Markdown. Backticks keep their meaning."""
    return re.sub(
        r"`[^`]*`|([*<$|\\]|(?<=\])\()", lambda at: f"\\{at[1]}" if at[1] else at[0], text
    )


def table(titles: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"| {name} | {escaped(' '.join(meaning.split()))} |" for name, meaning in rows]
    return "\n".join(["| {} | {} |".format(*titles), "|---|---|", *lines]).replace("\\<", "&lt;")


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def paragraphs(text: str) -> Iterator[str]:
    for paragraph in filter(None, text.strip("\n").split("\n\n")):
        indented = paragraph.startswith("    ")
        yield paragraph if indented else escaped(paragraph).replace("\\<", "&lt;")


def docstring(subject: Any) -> Iterator[str]:
    text = inspect.getdoc(subject) or ""
    for listing in [*LISTING.finditer(text)]:
        if entries := ENTRY.findall(listing[2]):
            before, _, text = text.partition(listing[0])
            yield from paragraphs(before)
            title = {"Args": "argument", "Attributes": "attribute"}.get(listing[1], listing[1])
            rows = ((quoted(names.split(", ")), meaning) for names, meaning in entries)
            yield table((title, "meaning"), rows)
    yield from paragraphs(text)


def call(name: str, function: Any) -> str:
    """The signature without its annotations, whose spelling varies with the libraries' versions."""
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def signature_block(name: str, function: Any) -> str:
    lines = textwrap.wrap(call(name, function), 88, subsequent_indent="    ")
    return "\n".join(["```py", *lines, "```"])


def member_row(owner: type, name: str) -> tuple[str, str] | None:
    """A method, or a property that has a docstring. Any other attribute gets no row."""
    member = getattr(owner, name, None)
    text = ENTRY.sub(r"`\1`: \2", inspect.getdoc(member) or "").replace("Args:\n", "")
    if isinstance(member, property | cached_property) and text:
        return f"`{name}`", text
    if inspect.isfunction(member) or inspect.ismethod(member):
        return f"`{call(name, member)}`", text
    return None


def class_entry(name: str, subject: type, members: list[str]) -> Iterator[str]:
    if issubclass(subject, Result):
        fields = [field.name for field in dataclasses.fields(subject)]
        members = [*(one for one in fields if one[0] != "_"), *subject._derived, *members]
    elif "()" in members:
        yield signature_block(name, subject)
    yield from docstring(subject)
    described = {
        one for names, _ in ENTRY.findall(inspect.getdoc(subject)) for one in names.split(", ")
    }
    rows = {member: member_row(subject, member) for member in members if member != "()"}
    plain = [member for member, row in rows.items() if not row]
    if not described.issuperset(plain):
        yield f"Attributes: {quoted(plain)}."
    if any(rows.values()):
        yield table(("member", "meaning"), filter(None, rows.values()))


def python_page() -> Iterator[str]:
    yield NOTICE.format("the docstrings or tools/reference.toml")
    yield "# Python"
    yield (
        "Every public name, as it is reached from `import hypembed`. "
        "[Conventions](conventions.md) explains the arguments that recur, and what stays public."
    )
    for section, names in SECTIONS.items():
        yield f"## {section}"
        for name, members in names.items():
            subject = attrgetter(name)(hypembed)
            yield f"### `{name}`"
            if inspect.isclass(subject):
                yield from class_entry(name, subject, members.split())
            else:
                yield signature_block(name, subject)
                yield from docstring(subject)


def option_row(option: Any) -> tuple[str, str]:
    if option.param_type_name == "argument":
        return f"`{(option.metavar or option.name).upper()}`", option.help or ""
    flags = quoted([*option.opts, *option.secondary_opts])
    if option.is_flag:
        return flags, option.help or ""
    value = f" {escaped(option.metavar)}" if option.metavar else ""
    default = "" if option.default is None else f" Default: {option.default}."
    return flags + value, f"{option.help or ''}{' Required.' if option.required else default}"


def option_groups(command: Any) -> dict[str, list[tuple[str, str]]]:
    groups: dict[str, list[tuple[str, str]]] = {}
    for option in command.params:
        heading = "Arguments" if option.param_type_name == "argument" else option.rich_help_panel
        groups.setdefault(heading, []).append(option_row(option))
    return groups


def commands_page() -> Iterator[str]:
    commands = typer.main.get_command(app).commands
    groups = {name: option_groups(command) for name, command in commands.items()}
    uses = Counter(
        (heading, row)
        for own in groups.values()
        for heading, rows in own.items()
        for row in rows
        if heading not in ("Arguments", "Main options", "Other options")
    )
    shared: dict[str, list[tuple[str, str]]] = {}
    for heading, row in (key for key, count in uses.items() if count > 1):
        shared.setdefault(heading, []).append(row)

    yield NOTICE.format("the commands' help")
    yield "# Commands"
    yield (
        "`hypembed COMMAND --help` prints the same. "
        "[Conventions](conventions.md#what-commands-write) says how commands write their files."
    )
    for section, names in groupby(commands, lambda name: commands[name].rich_help_panel):
        yield f"## {section}"
        for name in names:
            yield f"### `{name}`"
            yield from paragraphs(inspect.cleandoc(commands[name].help))
            for heading, rows in groups[name].items():
                if own := [row for row in rows if row not in shared.get(heading, ())]:
                    yield table((heading, "meaning"), own)
                if flags := [row[0] for row in rows if row not in own]:
                    anchor = heading.lower().replace(" ", "-")
                    yield f"[{heading}](#{anchor}): {', '.join(flags)}."
    yield "## Shared options"
    for heading, rows in shared.items():
        yield f"### {heading}"
        yield table(("flag", "meaning"), rows)


def pages() -> dict[Path, str]:
    parts = {"python.md": python_page(), "commands.md": commands_page()}
    return {FOLDER / name: "\n\n".join(blocks) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
