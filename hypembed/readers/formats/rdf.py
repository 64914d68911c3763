"""OWL and RDF, through Oxigraph. Nothing is inferred, and no imported ontology is fetched."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from hypembed.readers.base import Edges, ReadOptions, check_relations
from hypembed.readers.formats.networks import xml_start
from hypembed.readers.formats.parsing import distinct_names, parsing
from hypembed.readers.source import decoded
from hypembed.support.errors import InputError, check_choice, warn

_TERM = r"(?:<[^>\s]*>|_:\S+)"
_XML = xml_start("RDF")
_JSON = r'(?:\[\s*)?\{\s*"@(?:context|id|graph)"'
_TURTLE = rf'@?(?:prefix\s+\S*:|base\s)\s*<|{_TERM}\s+(?:{_TERM}|a)\s+[<"_].*[.;,][ \t]*(?:\n|\Z)'
RDF_START = rf"{_XML}|{_JSON}|(?:#.*\n\s*+)*+(?:{_TURTLE})"

_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_SUBCLASS = f"{_RDFS}subClassOf"
_LABELS = (f"{_RDFS}label", f"{_SKOS}prefLabel")
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
_SYNONYMS = {f"{_OBO}has{scope}Synonym" for scope in ("", "Exact", "Narrow", "Broad", "Related")}
_SYNONYMS |= {f"{_SKOS}altLabel", f"{_SKOS}hiddenLabel"}
# Relative names are resolved against this, and lose it again.
_BASE = "relative:/"


def read_rdf(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Edges are subclass links, or else SKOS's broader ones, or else all between two resources."""
    with parsing(name, "RDF"):
        statements = _Statements(_parse(name, content, options))
    links = statements.links
    if not links:
        raise InputError(f"{name} holds no statement that joins two resources: name one that does")
    spellings = {relation: statements.spellings(relation) for relation in links}
    if options.relations:
        known = {word for words in spellings.values() for word in words}
        short = [words[0] for words in spellings.values()]
        check_relations(name, [one for one in options.relations if one not in known], short)
        chosen = [one for one, words in spellings.items() if set(words) & set(options.relations)]
    else:
        chosen = [one for one in (_SUBCLASS, f"{_SKOS}broader") if one in links][:1] or list(links)
    if unnamed := sum(statements.unnamed[one] for one in chosen if one != _SUBCLASS):
        warn(f"{name}: {unnamed:,} statements about blank nodes were left out: name those nodes")

    pairs = [pair for relation in chosen for pair in links[relation]]
    classes = statements.classes if _SUBCLASS in chosen else []
    ids = list(dict.fromkeys([*classes, *(end for pair in pairs for end in pair)]))
    rows = {node: row for row, node in enumerate(ids)}
    labels = [statements.labels.get(node) for node in ids]
    attribute = check_choice("`node_names`", options.node_names or "id", ("id", "label"))
    return Edges(
        ids if attribute == "id" else distinct_names(name, labels, ids),
        [rows[head] for head, _ in pairs],
        [rows[tail] for _, tail in pairs],
        directed=True,
        labels=labels if attribute == "id" else ids,
        synonyms=[statements.synonyms.get(node, []) for node in ids],
        choices={"node_names": attribute, "relations": [spellings[one][0] for one in chosen]},
    )


def _parse(name: str, content: bytes, options: ReadOptions) -> Iterable[Any]:
    from pyoxigraph import RdfFormat, parse

    declared = re.match(rb"\s*<\?xml[^>]*encoding=.([\w-]+)", content)
    encoding = options.encoding or (declared[1].decode() if declared else "utf-8")
    # Oxigraph reads UTF-8 alone, and refuses a document that declares anything else.
    text = re.sub(r"\A\s*<\?xml[^>]*>", "", decoded(name, content, encoding)).lstrip()
    if re.match(_XML, text):
        syntax = RdfFormat.RDF_XML
    elif re.match(r'(\[\s*)?\{\s*"', text):
        syntax = RdfFormat.JSON_LD
    else:
        # TriG includes Turtle and N-Triples.
        syntax = RdfFormat.N_QUADS if ".nq" in name.lower() else RdfFormat.TRIG
    return parse(text, syntax, base_iri=_BASE, lenient=True)


class _Statements:
    """What a file says, sorted by its use.

    Attributes:
        links: The pairs of named resources that each relation joins.
        unnamed: How many statements of each relation have a blank node at an end.
        classes: The declared classes that are not deprecated.
    """

    def __init__(self, quads: Iterable[Any]) -> None:
        from pyoxigraph import Literal, NamedNode

        self.links: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.unnamed: dict[str, int] = defaultdict(int)
        self.labels: dict[str, str] = {}
        self.synonyms: dict[str, list[str]] = defaultdict(list)
        deprecated: set[str] = set()
        blank: dict[tuple[str, Any], str] = {}
        restricted: list[tuple[str, Any]] = []
        for subject, predicate, value, _ in quads:
            relation = predicate.value
            head, tail = (_iri(end) if type(end) is NamedNode else None for end in (subject, value))
            if head and tail:
                self.links[relation].append((head, tail))
            elif type(value) is not Literal:
                self.unnamed[relation] += 1
                if tail:
                    blank[relation, subject] = tail
                elif head and relation == _SUBCLASS:
                    restricted.append((head, value))
            elif head and relation in _LABELS:
                if head not in self.labels or (value.language or "").startswith("en"):
                    self.labels[head] = value.value
            elif head and relation in _SYNONYMS:
                self.synonyms[head].append(value.value)
            elif head and relation == f"{_OWL}deprecated" and value.value in ("true", "1"):
                deprecated.add(head)
        self._add_implied(restricted, blank)
        typed = self.links.get(_TYPE, [])
        declared = (node for node, kind in typed if kind in (f"{_OWL}Class", f"{_RDFS}Class"))
        self.classes = [node for node in declared if node not in deprecated]

    def _add_implied(
        self, restricted: list[tuple[str, Any]], blank: dict[tuple[str, Any], str]
    ) -> None:
        """OWL spells "part of some B" through a blank node, and SKOS has a word for each way."""
        for head, restriction in restricted:
            relation = blank.get((f"{_OWL}onProperty", restriction))
            if relation and (tail := blank.get((f"{_OWL}someValuesFrom", restriction))):
                self.links[relation].append((head, tail))
        if narrower := self.links.pop(f"{_SKOS}narrower", None):
            broader = [*self.links[f"{_SKOS}broader"], *((tail, head) for head, tail in narrower)]
            self.links[f"{_SKOS}broader"] = list(dict.fromkeys(broader))

    def spellings(self, relation: str) -> list[str]:
        """The words by which `relations` may name a relation, the plainest first."""
        words = [re.split("[#/]", relation)[-1] or relation, relation]
        if label := self.labels.get(relation):
            words = [label.replace(" ", "_"), label, *words]
        return [*words, "is_a", "rdfs:subClassOf"] if relation == _SUBCLASS else words


def _iri(node: Any) -> str:
    text: str = node.value
    return text.removeprefix(_BASE) or text
