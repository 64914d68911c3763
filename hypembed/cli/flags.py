"""Turning the arguments that the library's messages name into the command line's flags.

The library speaks to Python callers, and writes an argument as `closure` or `weights="length"`,
in backticks. Here those become --closure and --weights length.
"""

import ast
import re
import shlex
from collections.abc import Collection

_ARGUMENT = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")
# Functions of their own in Python, and flags on the command line.
_FUNCTION_FLAGS = {"measure_samples": "--measure", "measure_crossover": "--measure"}


def with_flags(message: str, flags: Collection[str]) -> str:
    """The message with each argument that is one of these flags written as that flag."""

    def as_flag(match: re.Match[str]) -> str:
        name, written = match.groups()
        flag = _FUNCTION_FLAGS.get(name, "--" + name.replace("_", "-"))
        if flag not in flags:
            return match[0]
        if written is None or written == "True":
            return flag
        if written == "False":
            opposite = flag.replace("--", "--no-")
            return "--undirected" if name == "directed" else opposite
        return f"{flag} {_as_word(written)}"

    return _ARGUMENT.sub(as_flag, message)


def _as_word(written: str) -> str:
    """A Python value as one word for the shell. A placeholder such as FILE stays as it is."""
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        return written
    if isinstance(value, list | tuple):
        return shlex.quote(",".join(map(str, value)))
    return shlex.quote(value) if isinstance(value, str) else written
