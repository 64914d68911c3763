"""What the titles of a table's columns mean."""

import re
from itertools import product

WEIGHT_TITLES: tuple[str, ...] = ("weight", "strength", "length", "distance", "count", "value")
WEIGHT_TITLES += ("weights", "w", "score", "similarity", "frequency")
RELATION_TITLES = ("predicate", "relation", "relationship", "interaction", "interactiontype", "rel")
NODE_TITLES = {"name", "id", "node", "term", "label"}
BOOKKEEPING_TITLES = {"id", "edge", "index", "key", "label", "type", "relation", "row"}
BOOKKEEPING_TITLES |= {"date", "time", "timestamp", "year", "unnamed0"}

# The titles of heads and of tails, in families whose words go together.
_FAMILIES = (
    ({"child", "descendant", "hyponym"}, {"parent", "ancestor", "hypernym"}),
    ({"source", "src", "origin"}, {"target", "dst", "dest", "destination"}),
    ({"node1", "id1", "vertex1", "nodea"}, {"node2", "id2", "vertex2", "nodeb"}),
    ({"from"}, {"to"}),
    ({"head"}, {"tail"}),
)
# These also title dates and the subjects of letters, so they count only if no others do.
_VAGUE_FAMILIES = (({"start"}, {"end"}), ({"subject", "subj"}, {"object", "obj"}))
_HEAD_TITLES = {title for heads, _ in _FAMILIES for title in heads}
_TAIL_TITLES = {title for _, tails in _FAMILIES for title in tails}
END_TITLES = _HEAD_TITLES | _TAIL_TITLES | {"start", "end"}
_PARENT = re.compile("parent|manager|boss|supervisor|reportsto|broader|superclass")


def plain_title(field: str) -> str:
    """A column's title, so that `Source_ID`, `FromNodeId` and `source` compare equal."""
    letters = re.sub(r"[\W_]", "", field.lower())
    return re.sub(r"(?<=[a-z]{2})(nodeid|node|name|id)$", "", letters)


def is_parent_title(title: str) -> bool:
    return _PARENT.search(plain_title(title)) is not None


def names_ends(fields: list[str]) -> bool:
    """Whether these are the titles of an edge's two ends, among others."""
    titles = set(map(plain_title, fields))
    return bool(titled_ends(fields) or ("parent" in titles and titles & NODE_TITLES))


def titled_ends(titles: list[str]) -> list[tuple[int, int]]:
    """The pairs of columns whose known titles make them a head and a tail."""
    plain = list(map(plain_title, titles))

    def pairs(*families: tuple[set[str], set[str]]) -> list[tuple[int, int]]:
        def find(words: set[str]) -> list[int]:
            return [column for column, title in enumerate(plain) if title in words][:2]

        return [pair for heads, tails in families for pair in product(find(heads), find(tails))]

    return pairs(*_FAMILIES) or pairs(*_VAGUE_FAMILIES) or pairs((_HEAD_TITLES, _TAIL_TITLES))


def twin_of(titles: list[str], column: int) -> int | None:
    """The column whose title ends in B or 2, if this one's is the same but ends in A or 1."""
    plain = [title.lower() for title in titles]
    twin = plain[column][:-1] + {"a": "b", "1": "2"}.get(plain[column][-1:], "\0")
    return plain.index(twin) if len(twin) > 3 and twin in plain else None
