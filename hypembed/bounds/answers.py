"""What every answer of the calculator holds, and the remarks that keep it from misleading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hypembed.bounds.setting import Setting
from hypembed.geometry import Space
from hypembed.geometry.popularity import DEFAULT_LIMIT
from hypembed.support.results import Result
from hypembed.support.wording import format_up

# A default drives a figure if halving the default takes the figure below this share of itself.
_DRIVEN_BELOW = 0.8


@dataclass(frozen=True)
class Answer(Result):
    """What every answer of the calculator holds.

    Attributes:
        problem: The problem that was answered for, under the names of its options.
        assumed: Those of its options that were not given, with the values that were taken.
        reasons: For each bound that has no figure, why.
        best: The name of the best bound that says anything, or None.
        guarantee: What that bound guarantees and for which learner, in words.
        remarks: What a reader should know before relying on it, a sentence each.
    """

    problem: dict[str, Any]
    assumed: dict[str, Any]
    delta: float
    reasons: dict[str, str]
    best: str | None
    guarantee: str
    remarks: tuple[str, ...]


def context(setting: Setting, sought: str = "") -> tuple[dict[str, Any], dict[str, Any]]:
    """An answer's `problem` and `assumed`, without the option that it solves for."""
    problem = {key: value for key, value in setting.description().items() if key != sought}
    return problem, {key: value for key, value in problem.items() if key in setting.assumed}


def least_of(values: Mapping[str, float]) -> str | None:
    """The name of the least. A tie goes to the later theorem, and so to the learner that runs."""
    return min(reversed(list(values)), key=values.__getitem__, default=None)


def remarks_on_defaults(
    setting: Setting, figure: float | None, figure_in: Callable[[Setting], float | None]
) -> tuple[str, ...]:
    """Point out a default radius, or limit of popularity, that decides much of the figure."""
    space, defaults, remedies = setting.space, [], []
    if "radius" in setting.assumed:
        space = Space(space, [factor.radius / 2 for factor in space.factors])
        defaults.append(f"radius of {setting.radius:,g}")
        remedies.append("--radius")
    if space.popularity_limit == DEFAULT_LIMIT:
        space = Space(space, popularity_limit=DEFAULT_LIMIT / 2)
        defaults.append(f"limit of {DEFAULT_LIMIT:,g} on popularity")
        remedies.append("+pop:LIMIT")
    if figure is None or not defaults:
        return ()
    halved = figure_in(setting.in_space(space))
    if halved is None or halved >= _DRIVEN_BELOW * figure:
        return ()
    return (
        f"This figure is driven by the default {' and '.join(defaults)}: half of that gives "
        f"{format_up(halved)}. Defaults differ between spaces, so before you compare two by it, "
        f"give what your models really reach ({', '.join(remedies)}).",
    )
