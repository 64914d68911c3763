"""`--help` as plain text under headings, with the few flags that matter first.

Typer itself groups by `rich_help_panel` only when it draws boxes, which it does into a pipe too.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields
from itertools import groupby
from typing import Any

from typer.core import TyperCommand, TyperGroup

from hypembed.cli.measuring import Measuring
from hypembed.cli.options import NodeFlags, ProblemFlags, Reading

_MAIN, _OTHER = "Main options", "Other options"


def _names_in(group: Any) -> str:
    return " ".join(field.name for field in fields(group))


_NODES = {"Features and classes": _names_in(NodeFlags)}
_READING = {"Reading the graph": _names_in(Reading)}
_PROBLEM = {"Loss and sampling": _names_in(ProblemFlags) + " sample_file"}
_TRAINING = {
    "Training": "epochs rate popularity_rate pull init learn_curvature optimizer",
    "Long runs and GPUs": "checkpoint checkpoint_seconds threads engine device batch_size",
}
_MEASURING = {"Training runs": "seeds " + _names_in(Measuring)}
_COUNTS = {"Counts in place of a graph": "nodes edges max_degree min_degree"}

# Each command's parameters by heading, in the order shown. The first mention counts.
HEADINGS: dict[str, dict[str, str]] = {
    "compare": {
        _MAIN: "spaces features labels thorough report table out as_json",
        "The test": "protocol held_out validation test splits seeds seed",
        "Models and their tuning": "dimension epochs steps rate tuning_runs curves",
        "Where the runs go": "threads device cluster store",
        **_PROBLEM,
        **_NODES,
        **_READING,
    },
    "predict": {
        _MAIN: "top node pairs model features out save as_json",
        "Probabilities and checks": "time horizon earlier missing rehearse check",
        "Hierarchies": "hierarchy branch new new_terms",
        **_NODES,
        **_READING,
    },
    "classify": {
        _MAIN: "labels features model out as_json",
        "Guarantees": "coverage error delta",
        **_NODES,
        **_READING,
    },
    "is-a": {_MAIN: "pairs graph out as_json"},
    "info": {_MAIN: "directed as_json", **_NODES, **_READING},
    "split": {_MAIN: "held_out by_time seed as_json", **_READING},
    "embed": {
        _MAIN: "space out directed features epochs seed as_json",
        "Stopping early": "validation held_out patience",
        **_TRAINING,
        **_PROBLEM,
        **_NODES,
        **_READING,
    },
    "extend": {
        _MAIN: "out free allow_missing features as_json",
        **_TRAINING,
        **_PROBLEM,
        **_NODES,
        **_READING,
    },
    "tree": {_MAIN: "epsilon out scale root min_length as_json", **_READING},
    "import": {_MAIN: "space out format as_json", "Popularity": "directed squared"},
    "evaluate": {
        _MAIN: "train distortion routing as_json",
        "What is scored": "queries all_queries allow_seen",
        **_NODES,
        **_READING,
    },
    "neighbors": {_MAIN: "count as_json"},
    "plot": {
        _MAIN: "out classes beside center",
        "Appearance": "labels title width font_size exact",
        **_READING,
    },
    "export": {_MAIN: "format coordinates center relative", "A search index": "index queries"},
    "samples": {
        _MAIN: "space loss noise excess measure least_map plot as_json",
        "The proof": "delta witness",
        **_MEASURING,
        **_COUNTS,
        **_PROBLEM,
        **_READING,
    },
    "crossover": {
        _MAIN: "space against noise measure plot as_json",
        "The proof": "delta witness",
        **_MEASURING,
        **_PROBLEM,
        **_READING,
    },
    "bound": {
        _MAIN: "space samples loss radius plot as_json",
        "The proof": "delta witness excess trials",
        **_COUNTS,
        **_PROBLEM,
        **_READING,
    },
    "certify": {
        _MAIN: "test sample checked delta candidates as_json",
        "Risk": "kind tuples bits loss threshold noise exact independent out",
        "Missed links": "top unseen",
        **_READING,
    },
    "gnn": {
        _MAIN: "model features labels seeds plot as_json",
        "The split and the certificate": "split fraction holdout assume_uniform delta",
        "Models and their training": "hidden power optimizer steps rate batch_size",
        "Reading the data": "root normalize weights header encoding",
    },
}


class Command(TyperCommand):
    """A command whose options are sorted under its `HEADINGS`."""

    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        headings: dict[str | None, str] = {}
        for heading, names in HEADINGS[name].items():
            for each in names.split():
                headings.setdefault(each, heading)
        places = {each: place for place, each in enumerate(headings)}
        arguments = [one for one in self.params if one.param_type_name == "argument"]
        options: list[Any] = [one for one in self.params if one not in arguments]
        options.sort(key=lambda option: places.get(option.name, len(places)))
        for option in options:
            option.rich_help_panel = headings.get(option.name, _OTHER)
        self.params = arguments + options

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_sections(formatter, self.get_params(ctx), lambda one: one.get_help_record(ctx))


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_sections(formatter, self.commands.values(), _name_and_summary)
        _write_sections(formatter, self.get_params(ctx), lambda one: one.get_help_record(ctx))


def _name_and_summary(command: Any) -> tuple[str, str]:
    # Click's own summary would be cut off at the end of the line.
    return command.name, command.help.partition("\n")[0]


def _write_sections(formatter: Any, entries: Iterable[Any], row: Callable[[Any], Any]) -> None:
    for heading, section in groupby(entries, _heading):
        with formatter.section(heading):
            formatter.write_dl(list(map(row, section)))


def _heading(entry: Any) -> str:
    if getattr(entry, "param_type_name", None) == "argument":
        return "Arguments"
    return getattr(entry, "rich_help_panel", None) or _OTHER
