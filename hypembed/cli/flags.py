"""Turning the arguments that the library's messages name into the command line's flags.

The library speaks to Python callers, and writes an argument as `closure` or `weights="length"`,
in backticks. Here those become --closure and --weights length.
"""

import ast
import re
import shlex
from collections.abc import Mapping
from functools import cache

import typer

_ARGUMENT = r"`(?P<name>[a-z_]+)(?:=(?P<value>[^`]+))?`"
# A message quotes the user's own text, which may hold backticks too. Matching it passes over it.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
# Functions of their own in Python, and flags on the command line.
_FUNCTION_FLAGS = {
    "certify_links": "--test",
    "measure_samples": "--measure",
    "measure_crossover": "--measure",
}


@cache
def flags_of(app: typer.Typer) -> Mapping[str, str | None]:
    """Every command's flags, each with the flag that says the opposite, if there is one."""
    flags: dict[str, str | None] = {}
    for command in vars(typer.main.get_command(app))["commands"].values():
        for option in command.params:
            for flag in option.opts:
                flags[flag] = next(iter(option.secondary_opts), flags.get(flag))
    return flags


def with_flags(message: str, flags: Mapping[str, str | None]) -> str:
    """The message with its arguments written as `flags`. What no flag can say stays as it is."""

    def as_flag(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name is None:
            return match[0]
        flag = _FUNCTION_FLAGS.get(name, "--" + name.replace("_", "-"))
        if flag not in flags or value == "None":
            return match[0]
        if value is None or value == "True":
            return flag
        if value == "False":
            return flags[flag] or match[0]
        word = _as_word(value)
        # After a space, a value such as -1 would look like another flag.
        return f"{flag}={word}" if word.startswith("-") else f"{flag} {word}"

    return re.sub(f"{_ARGUMENT}|{_QUOTED}", as_flag, message)


def _as_word(written: str) -> str:
    """A Python value as one word for the shell. A placeholder such as FILE stays as it is."""
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        return written
    if isinstance(value, list | tuple):
        return shlex.quote(",".join(map(str, value)))
    return shlex.quote(value) if isinstance(value, str) else written
