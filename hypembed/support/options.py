"""Keyword options that several functions share, declared once as a typed dictionary."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar, get_args

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def spelt_out(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Show `**options: Unpack[Options]` as the keywords that it stands for, and refuse others.

    `help` and `inspect.signature` then list each option, with None as its default.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in get_args(rest.annotation)[0].__annotations__.items()
    ]
    full = signature.replace(parameters=[*own, *options])

    @functools.wraps(function)
    def checked(*values: Arguments.args, **named: Arguments.kwargs) -> Returned:
        if unknown := named.keys() - full.parameters.keys():
            name = min(unknown)
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        return function(*values, **named)

    vars(checked)["__signature__"] = full
    return checked


def options_of(group: type, options: Mapping[str, Any]) -> Any:
    """Those of the options that the typed dictionary `group` declares."""
    return {key: value for key, value in options.items() if key in group.__annotations__}


def without_none(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. None stands for the default everywhere."""
    return {key: value for key, value in options.items() if value is not None}
