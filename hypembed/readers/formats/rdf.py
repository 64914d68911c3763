"""OWL and RDF, through Oxigraph. No reasoner runs, and no imported ontology is fetched."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias
from xml.sax import parseString
from xml.sax.saxutils import XMLGenerator

from hypembed.readers.base import Edges, ReadOptions, check_relations
from hypembed.readers.formats.networks import xml_start
from hypembed.readers.formats.parsing import distinct_names, parsing
from hypembed.readers.source import decoded
from hypembed.support.errors import InputError, check_choice

_Links: TypeAlias = dict[str, list[tuple[str, str]]]

_TERM = r"(?:<[^>\s]*>|_:\S+)"
_XML = xml_start("RDF")
_JSON = r'(?:\[\s*)?\{\s*"@(?:context|id|graph)"'
_TURTLE = rf'@?(?:prefix\s+\S*:|base\s)\s*<|{_TERM}\s+(?:{_TERM}|a)\s+[<"_].*[.;,][ \t]*(?:\n|\Z)'
RDF_START = rf"{_XML}|{_JSON}|(?:#.*\n\s*+)*+(?:{_TURTLE})"

_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_SUBCLASS, _BROADER = f"{_RDFS}subClassOf", f"{_SKOS}broader"
# The relations of hierarchies, each with the types of its nodes.
_HIERARCHIES = {_SUBCLASS: (f"{_OWL}Class", f"{_RDFS}Class"), _BROADER: (f"{_SKOS}Concept",)}
# From a class expression, these lead to others that contain it.
_TO_PARTS = (f"{_OWL}intersectionOf", f"{_RDF}first", f"{_RDF}rest")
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
        chosen = _default_relations(name, statements)

    pairs = [pair for relation in chosen for pair in links[relation]]
    kinds = {kind for relation in chosen for kind in _HIERARCHIES.get(relation, ())}
    declared = [node for node, kind in links.get(f"{_RDF}type", []) if kind in kinds]
    declared = [node for node in declared if not _is_blank(node)]
    ids = list(dict.fromkeys([*declared, *(end for pair in pairs for end in pair)]))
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


def _default_relations(name: str, statements: "_Statements") -> list[str]:
    """The file's hierarchy, unless it has two, or another relation holds more of its content."""
    links = statements.links
    if not (found := [one for one in _HIERARCHIES if one in links]):
        return list(links)
    nodes = {end for pair in links[found[0]] for end in pair}
    for relation, pairs in links.items():
        apart = sum(nodes.isdisjoint(pair) and not _is_blank(pair[0]) for pair in pairs)
        if apart > len(links[found[0]]) and not relation.startswith((_RDF, _RDFS, _OWL, _SKOS)):
            found.append(relation)
    if len(found) > 1:
        offers = (
            f'`relations="{statements.spellings(one)[0]}"` ({len(links[one]):,} links)'
            for one in found[:9]
        )
        raise InputError(
            f"{name} holds several graphs: pass {' or '.join(offers)}, or list several"
        )
    return found


def _parse(name: str, content: bytes, options: ReadOptions) -> Iterable[Any]:
    from pyoxigraph import RdfFormat, parse

    declared = re.match(rb"\s*<\?xml[^>]*encoding=.([\w-]+)", content)
    encoding = options.encoding or (declared[1].decode() if declared else "utf-8")
    # Oxigraph reads UTF-8 alone, and refuses a document that declares anything else.
    text = re.sub(r"\A\s*<\?xml[^>]*>", "", decoded(name, content, encoding)).lstrip()
    if re.match(_XML, text):
        # Oxigraph takes a document that is cut short, and expands entities without limit.
        parseString(text, XMLGenerator(checked := io.StringIO(), "utf-8"))
        syntax, text = RdfFormat.RDF_XML, checked.getvalue()
    elif re.match(r'(\[\s*)?\{\s*"', text):
        syntax = RdfFormat.JSON_LD
    else:
        # TriG includes Turtle and N-Triples.
        syntax = RdfFormat.N_QUADS if ".nq" in name.lower() else RdfFormat.TRIG
    return parse(text, syntax, base_iri=_BASE, lenient=True)


class _Statements:
    """What a file says, sorted by its use. `links` holds the pairs that each relation joins."""

    def __init__(self, quads: Iterable[Any]) -> None:
        from pyoxigraph import Literal, NamedNode

        blanks: dict[Any, str] = {}

        def named(node: Any) -> str:
            if type(node) is NamedNode:
                return str(node.value.removeprefix(_BASE) or node.value)
            # The parser's own names for blank nodes are random.
            return blanks.setdefault(node, f"_:{len(blanks) + 1}")

        links: _Links = defaultdict(list)
        self.labels: dict[str, str] = {}
        self.synonyms: dict[str, list[str]] = defaultdict(list)
        deprecated: set[str] = set()
        for subject, predicate, value, _ in quads:
            head, relation = named(subject), predicate.value
            if type(value) is not Literal:
                links[relation].append((head, named(value)))
            elif relation in _LABELS:
                if head not in self.labels or (value.language or "").startswith("en"):
                    self.labels[head] = value.value
            elif relation in _SYNONYMS:
                self.synonyms[head].append(value.value)
            elif relation == f"{_OWL}deprecated" and value.value in ("true", "1"):
                deprecated.add(head)
        typed = links[f"{_RDF}type"]
        deprecated.update(node for node, kind in typed if kind == f"{_OWL}DeprecatedClass")
        links[_BROADER] += [(tail, head) for head, tail in links.pop(f"{_SKOS}narrower", [])]
        _unfold_classes(links)
        self.links = {
            relation: kept
            for relation, pairs in links.items()
            if (kept := list(filter(deprecated.isdisjoint, dict.fromkeys(pairs))))
        }

    def spellings(self, relation: str) -> list[str]:
        """The words by which `relations` may name a relation, the plainest first."""
        words = [re.split("[#/]", relation)[-1] or relation, relation]
        if label := self.labels.get(relation):
            words = [label.replace(" ", "_"), label, *words]
        return [*words, "is_a", "rdfs:subClassOf"] if relation == _SUBCLASS else words


def _unfold_classes(links: _Links) -> None:
    """OWL spells "an A, and part of some B" through blank nodes. Link the class to A and to B."""
    parts = defaultdict(list)
    for whole, part in (pair for relation in _TO_PARTS for pair in links[relation]):
        parts[whole].append(part)
    properties, fillers = dict(links[f"{_OWL}onProperty"]), dict(links[f"{_OWL}someValuesFrom"])
    equal = links[f"{_OWL}equivalentClass"]
    equal = [*equal, *(pair[::-1] for pair in equal), *links[f"{_OWL}intersectionOf"]]
    defined = [pair for pair in equal if _is_blank(pair[1])]
    pending = [pair for pair in links.pop(_SUBCLASS, []) + defined if not _is_blank(pair[0])]
    seen = set(pending)
    for child, above in pending:
        if not _is_blank(above) and above != f"{_RDF}nil":
            links[_SUBCLASS].append((child, above))
        elif above in properties and not _is_blank(fillers.get(above, "_:")):
            links[properties[above]].append((child, fillers[above]))
        else:
            pending += [(child, part) for part in parts[above] if (child, part) not in seen]
            seen.update((child, part) for part in parts[above])


def _is_blank(node: str) -> bool:
    return node.startswith("_:")
