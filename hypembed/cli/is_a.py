"""The `is-a` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hypembed.cli.options import JsonOption, ModelArgument
from hypembed.cli.output import print_json, print_table, say
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.prediction.is_a import IsA

_MOST_ROWS_PRINTED = 20
_WORDS = {True: "yes", False: "no", None: None}


def is_a(
    model: ModelArgument,
    child: Annotated[
        str | None, Argument(metavar="CHILD", help="The narrower term's name, label or synonym.")
    ] = None,
    parent: Annotated[str | None, Argument(metavar="PARENT", help="The broader term's.")] = None,
    *,
    pairs: Annotated[
        Path | None, Option(help="Answer for each row of a child and a parent in this file.")
    ] = None,
    graph: Annotated[
        str | None,
        Option(help="A hierarchy on which to fit the threshold, for a model with only points."),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write the answers to this .tsv or .csv."), Output.TABLE
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether CHILD is a kind of PARENT.

    A model that holds its hierarchy answers exactly. An embedding goes by a threshold.
    """
    import hypembed
    from hypembed.prediction.is_a import one_pair

    if (child, parent).count(None) != (0 if pairs is None else 2):
        raise InputError("give either CHILD and PARENT, or a file of them with --pairs")
    trained = hypembed.load(model)
    if pairs is None:
        result = one_pair(trained, child, parent, graph)
    else:
        result = hypembed.is_a_pairs(trained, pairs, graph=graph)
    if out is not None:
        result.write(out)
    if as_json:
        facts = result.as_dict()
        print_json(facts if pairs is not None else facts.pop("pairs")[0] | facts)
        return
    if pairs is None:
        _print_pair(result.pairs[0], len(trained))
    else:
        _print_pairs(result.pairs, out)
    for sentence in result.sentences():
        say(sentence)


def _shown(pair: "IsA") -> tuple[str, str]:
    from hypembed.support.names import with_label

    return with_label(pair.child, pair.child_label), with_label(pair.parent, pair.parent_label)


def _print_pair(pair: "IsA", terms: int) -> None:
    low, high = _shown(pair)
    if pair.answer is not None:
        word, verb = ("Yes", "is") if pair.answer else ("No", "is not")
        say(f"{word}: {low} {verb} a kind of {high}.")
    if pair.more_general is not None:
        general, special = (high, low) if pair.more_general == pair.parent else (low, high)
        say(f"{general} is more general than {special}.")
    if pair.score is not None:
        say(
            f"As an ancestor of {low}, {high} ranks {pair.rank:,} of {terms - 1:,}. Its is-a "
            f"score is {pair.score:.3g}, and the reverse claim's {pair.reverse_score:.3g}."
        )


def _print_pairs(pairs: "list[IsA]", out: Path | None) -> None:
    shown = pairs if out is None else pairs[:_MOST_ROWS_PRINTED]
    rows = [(*_shown(pair), _WORDS[pair.answer], pair.score) for pair in shown]
    print_table(("child", "parent", "answer", "score"), rows, labels=3)
    print()
    if len(shown) < len(pairs):
        say(f"These are the first {len(shown)} of the {len(pairs):,} in {out}.")
