"""What the titles of a table's columns mean. They match as whole words, in any case."""

import re
from itertools import product

_LENGTH_TITLES = ("length", "distance", "dist")
WEIGHT_TITLES: tuple[str, ...] = ("weight", "strength", *_LENGTH_TITLES, "count", "value")
WEIGHT_TITLES += ("weights", "w", "score", "similarity", "frequency", "rating", "amount")
RELATION_TITLES = ("predicate", "relation", "relationship", "interaction", "interactiontype", "rel")
PATH_TITLES = {"path", "lineage", "breadcrumb", "breadcrumbs", "taxonomy", "hierarchy"}
ID_TITLES = {"id", "edge", "index", "key", "row"}
KIND_TITLES = {"label", "type", "kind", *RELATION_TITLES}
NODE_TITLES = {"name", "id", "node", "term", "label", "child"}

# The titles of heads and of tails, in families whose words go together.
_FAMILIES = (
    ({"child", "descendant", "hyponym"}, {"parent", "ancestor", "hypernym"}),
    ({"source", "src", "origin"}, {"target", "dst", "dest", "destination"}),
    ({"node1", "id1", "vertex1", "nodea"}, {"node2", "id2", "vertex2", "nodeb"}),
    ({"sender"}, {"recipient", "receiver"}),
    ({"from"}, {"to"}),
    ({"head"}, {"tail"}),
)
# These also title dates and the subjects of letters, so they count only if no others do.
_VAGUE_FAMILIES = (({"start"}, {"end"}), ({"subject", "subj"}, {"object", "obj"}))
_HEAD_TITLES = {title for heads, _ in _FAMILIES for title in heads}
_TAIL_TITLES = {title for _, tails in _FAMILIES for title in tails}
END_TITLES = _HEAD_TITLES | _TAIL_TITLES | {"start", "end"}
_PARENT_TITLES = {"parent", "manager", "boss", "supervisor", "reportsto", "broader", "superclass"}
_COMMON_TITLES = {"user", "item", "category", *NODE_TITLES, *PATH_TITLES, *_PARENT_TITLES}
_COMMON_TITLES |= {*END_TITLES, *WEIGHT_TITLES, *ID_TITLES, *KIND_TITLES}
_NEO4J_END = re.compile(r".*:(START|END)_ID(?:\((.*)\))?")


def words_of(title: str) -> list[str]:
    """`parentTaxID` and `parent_tax_id` have the same words."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower())


def plain_title(field: str) -> str:
    """A column's title, so that `Source_ID`, `FromNodeId` and `source` compare equal."""
    return re.sub(r"(?<=[a-z]{2})(nodeid|node|name|id)$", "", "".join(words_of(field)))


def has_word(title: str, words: set[str]) -> bool:
    return plain_title(title) in words or not words.isdisjoint(words_of(title))


def is_parent_title(title: str) -> bool:
    return has_word(title, _PARENT_TITLES)


def is_common_title(field: str) -> bool:
    return len(field) > 1 and plain_title(field) in _COMMON_TITLES


def weight_meaning(title: str) -> str:
    return "length" if has_word(title, set(_LENGTH_TITLES)) else "strength"


def names_ends(fields: list[str]) -> bool:
    """Whether these are the titles of an edge's two ends, among others."""
    titles = set(map(plain_title, fields))
    return bool(titled_ends(fields) or ("parent" in titles and titles & NODE_TITLES))


def titled_ends(titles: list[str]) -> list[tuple[int, int]]:
    """The pairs of columns whose known titles make them a head and a tail."""
    if signed := neo4j_ends(titles):
        return [(signed[0][0], signed[1][0])]
    plain = list(map(plain_title, titles))

    def pairs(*families: tuple[set[str], set[str]]) -> list[tuple[int, int]]:
        def find(words: set[str]) -> list[int]:
            return [column for column, title in enumerate(plain) if title in words][:2]

        return [pair for heads, tails in families for pair in product(find(heads), find(tails))]

    return pairs(*_FAMILIES) or pairs(*_VAGUE_FAMILIES) or pairs((_HEAD_TITLES, _TAIL_TITLES))


def neo4j_ends(titles: list[str]) -> list[tuple[int, str]]:
    """The columns `:START_ID(Group)` and `:END_ID(Group)`, each with its group of ids or ""."""
    matches = enumerate(map(_NEO4J_END.fullmatch, titles))
    ends = {found[1]: (column, found[2] or "") for column, found in matches if found}
    return [ends["START"], ends["END"]] if len(ends) == 2 else []


def twin_ends(titles: list[str]) -> list[tuple[int, int]]:
    """The first two columns whose titles differ only in a last A and B, or 1 and 2, with no 3."""
    columns = {title.lower(): column for column, title in enumerate(titles) if len(title) > 3}
    for (title, column), marks in product(columns.items(), ("abc", "123")):
        first, second, third = (title[:-1] + mark for mark in marks)
        if title == first and second in columns and third not in columns:
            return [(column, columns[second])]
    return []
