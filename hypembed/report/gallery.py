"""A comparison's embeddings, as the parts of the SVG pictures in its page."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hypembed.comparison.findings import Comparison
from hypembed.geometry.notation import split_notation
from hypembed.models.provenance import aligned
from hypembed.report.labels import MARGIN, place_labels, short_name, short_space
from hypembed.report.panels import Panel
from hypembed.report.projection import project
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import dots, strokes
from hypembed.storage.saving import Model
from hypembed.support.names import Names
from hypembed.trees.motions import Complexes

# These bound the page's size, whatever the graph and however many spaces there are.
_MOST_NODES, _MOST_EDGES, _LONGEST_NAME = 2000, 2500, 500
_MOST_PANELS, _MOST_MARKS = 16, 36_000
_LABELS, _CANDIDATES, _FONT_SIZE = 8, 40, 0.056
# To keep the page small, coordinates are whole numbers, with this many to a panel's unit.
_GRAIN = 1000


class Gallery(NamedTuple):
    """`names` are in the order of the numbers that the pictures' nodes carry."""

    pictures: list[dict[str, Any]]
    names: list[str]
    note: str


def make_gallery(comparison: Comparison, spaces: Sequence[str]) -> Gallery:
    """Pictures of the first of `spaces` that there is room for, all with the same nodes."""
    models = {
        space: model for space in spaces if isinstance(model := comparison.models[space], Model)
    }
    if not models:
        return Gallery([], [], "")
    first = next(iter(models.values()))
    skeleton = Skeleton.of(aligned(comparison.graph, first)).thinned(_MOST_NODES, _MOST_EDGES)
    room = min(_MOST_PANELS, _MOST_MARKS // (len(skeleton.rows) + len(skeleton.edges)))
    pictures: list[dict[str, Any]] = []
    skipped = []
    for space, model in models.items():
        factors = len(model.space.factors)
        if pictures and len(pictures) + factors > room:
            skipped.append(space)
            continue
        for at, panel in enumerate(islice(project(model), room), 1):
            as_written = panel.title in split_notation(space)[0]
            tuned = "" if as_written else f"tuned to {panel.title}"
            detail = f"factor {at} of {factors}, {panel.title}" if factors > 1 else tuned
            heading = {"space": space, "detail": short_space(detail)}
            pictures.append(heading | _picture(panel, skeleton, first.names))
    note = skeleton.describe() + (f" Not drawn, for room: {', '.join(skipped)}." if skipped else "")
    return Gallery(pictures, [_cut(str(first.names[row])) for row in skeleton.rows], note)


def _picture(panel: Panel, skeleton: Skeleton, names: Names) -> dict[str, Any]:
    numbers = {row: number for number, row in enumerate(skeleton.rows.tolist())}
    texts = ((row, short_name(names[row])) for row in skeleton.rows[:_CANDIDATES].tolist())
    labels = place_labels(panel, texts, _FONT_SIZE, _LABELS)
    width, height = (round(2 * _GRAIN * (half + MARGIN - 1)) for half in (1, panel.height))
    places = _whole(panel.places).tolist()
    return {
        "caption": panel.describe(edges=True),
        "box": f"{-width // 2} {-height // 2} {width} {height}",
        "font_size": round(_GRAIN * _FONT_SIZE),
        "guides": _path(panel.guides),
        "outline": _path(panel.outline),
        "strokes": [
            (_path(curves), colour, round(opacity, 2), round(_GRAIN * stroke, 1))
            for curves, colour, opacity, stroke in strokes(panel, skeleton)
        ],
        "dots": [
            (
                [
                    (numbers[row], *places[row], round(_GRAIN * radius))
                    for row, radius in zip(rows.tolist(), radii.tolist(), strict=True)
                ],
                colour,
                round(opacity, 2),
            )
            for rows, radii, colour, opacity in dots(panel, skeleton)
        ],
        "marks": [(*_whole(place), text) for place, text in panel.marks],
        "labels": [(places[row], _whole(place), text) for row, text, place in labels],
    }


def _whole(places: Complexes | complex) -> Any:
    """SVG's y runs downwards."""
    scaled = _GRAIN * np.asarray(places)
    return np.rint(np.stack([scaled.real, -scaled.imag], axis=-1)).astype(int)


def _path(curves: Complexes) -> str:
    points = _whole(curves)
    points[:, 1:] -= points[:, :1]
    return "".join(
        "M{} {}c{} {} {} {} {} {}".format(*row) for row in points.reshape(-1, 8).tolist()
    )


def _cut(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…"
