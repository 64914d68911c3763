"""The column that says whether a row is a link, as the test files of benchmarks have."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.record import IfPresent
from hypembed.readers.base import Reading, ReadOptions
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.text import shortened
from hypembed.readers.tables.titles import WEIGHT_TITLES, plain_title
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError

_TITLES = {"label", "labels", "edgelabel", "y", "class", "truth", "exists"}
_TITLES |= {"link", "linked", "islink", "isedge", "positive", "ispositive"}
_ANSWERS = dict.fromkeys(["1", "+1", "true", "yes", "pos", "positive"], True)
_ANSWERS |= dict.fromkeys(["0", "-1", "false", "no", "neg", "negative"], False)


def is_label_title(title: str) -> bool:
    return plain_title(title) in _TITLES


def holds_labels(sample: FirstRows, column: int) -> bool:
    cells = sample.names(column)
    return bool(cells) and all(_answer(cell) is not None for cell in cells)


def find_label(sample: FirstRows, free: list[int], options: ReadOptions) -> int | None:
    """The labels' column among the `free` ones: by its title, or else if labels are expected."""
    if options.labelled is False or sample.width < 3:
        return None
    if not isinstance(options.time, IfPresent):
        free = [at for at in free if options.time != str(at + 1)]
    # The second column holds an end, wherever the labels are.
    binary = [at for at in free if at != sample.first + 1 and holds_labels(sample, at)]
    answers = {at: set(map(_answer, sample.names(at))) for at in binary}
    found = [at for at in binary if is_label_title(sample.title(at))]
    if options.labelled and not found:
        binary = [at for at in binary if at >= sample.first + 2]
        found = [at for at in binary if plain_title(sample.title(at)) in ("", *WEIGHT_TITLES)]
        # A long file may list all its links first.
        found = [at for at in found if False in answers[at] or not sample.complete]
        for column in [] if found else [at for at in binary if len(answers[at]) == 2][:1]:
            raise sample.question(
                f"if {sample.title(column)!r} says which rows are links, title it 'label'",
                Reading("every row is a link", labelled=False),
            )
    if len(found) > 1:
        raise InputError(
            f"{sample.name}: columns {sample.called(found[0])} and {sample.called(found[1])} could "
            "both say which rows are links: title only one 'label', or pass `labelled=False`"
        )
    if found and not options.labelled and _could_class_links(sample, found[0]):
        raise sample.question(
            f"column {sample.called(found[0])} may sort the links, or say which rows are links",
            Reading("every row is a link", labelled=False),
            Reading("only the rows with 1 are links", labelled=True),
        )
    return found[0] if found else None


def _could_class_links(sample: FirstRows, column: int) -> bool:
    """Whether the column may as well hold the kinds of links, such as a signed network's."""
    cells = {cell.removesuffix(".0") for cell in sample.names(column)}
    is_vague = plain_title(sample.title(column)) in ("class", "y")
    return "-1" in cells or (is_vague and False in map(_answer, cells))


def read_labels(
    words: Sequence[str], rows: Integers, title: str, place: Callable[[int], str]
) -> NDArray[np.bool_] | None:
    """Whether each row is a link, from its position in `words`. None if all are."""
    answers = list(map(_answer, words))
    if None in answers and is_label_title(title):
        at = answers.index(None)
        raise InputError(
            f"{place(int((rows == at).argmax()))}: the label {shortened(words[at])} is neither 1 "
            "nor 0: mend it, or pass `labelled=False` if every row is a link"
        )
    return None if None in answers or all(answers) else np.array(answers, dtype=bool)[rows]


def _answer(cell: str) -> bool | None:
    return _ANSWERS.get(cell.lower().removesuffix(".0"))
