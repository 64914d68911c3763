"""The `is-a` command."""

from typing import Annotated

from typer import Argument

from hypembed.cli.options import JsonOption, ModelArgument
from hypembed.cli.output import print_json, say


def is_a(
    model: ModelArgument,
    child: Annotated[str, Argument(metavar="CHILD", help="The narrower term's name or label.")],
    parent: Annotated[str, Argument(metavar="PARENT", help="The broader term's name or label.")],
    as_json: JsonOption = False,
) -> None:
    """Say which of two terms is more general.

    It also scores the claim that CHILD is a kind of PARENT. A higher score is likelier.
    """
    import hypembed

    trained = hypembed.load(model)
    result, names = hypembed.is_a(trained, child, parent), trained.names
    if as_json:
        print_json(result.as_dict())
        return
    low, high = (names.shown(names.row(name)) for name in (result.child, result.parent))
    if result.more_general is None:
        say(f"{low} and {high} are equally general.")
    else:
        general, special = (high, low) if result.more_general == result.parent else (low, high)
        say(f"{general} is more general than {special}.")
    say(
        f"As an ancestor of {low}, {high} ranks {result.rank:,} of {len(names) - 1:,}. Its is-a "
        f"score is {result.score:.3g}, and the reverse claim's {result.reverse_score:.3g}."
    )
