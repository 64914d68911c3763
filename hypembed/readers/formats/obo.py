"""OBO ontologies, through obonet."""

import io
import re

from hypembed.graphs.options import ReadOptions
from hypembed.readers.edges import Edges, check_relations
from hypembed.readers.formats.libraries import parsing
from hypembed.readers.formats.naming import names_from
from hypembed.support.errors import InputError

# A tag whose value is ids, which end where a comment or a list of qualifiers begins.
_ID_TAG = re.compile(r"(id|is_a|relationship)\s*:((?:\\.|[^!{])*).*")


def read_obo(name: str, text: str, options: ReadOptions) -> Edges:
    """Edges run from a term to its parents. Obsolete terms are left out."""
    with parsing(name, "OBO"):
        import obonet

        graph = obonet.read_obo(io.StringIO(_regular(text)))
    if not graph:
        raise InputError(f"{name} holds no [Term]: mend it, or name its format with --format")
    relations, present = options.relations or ["is_a"], {key for *_, key in graph.edges}
    check_relations(name, relations, present)
    rows = {term: row for row, term in enumerate(graph)}
    edges = [(rows[head], rows[tail]) for head, tail, key in graph.edges if key in relations]
    attribute = options.node_names or "id"
    # Whichever of the id and the title does not name a term is its label.
    titles = [term.get("name") for term in graph.nodes.values()]
    return Edges(
        names_from(name, graph.nodes, attribute),
        [head for head, _ in edges],
        [tail for _, tail in edges],
        directed=True,
        choices={"node_names": attribute, "relations": relations},
        labels=titles if attribute == "id" else list(graph),
    )


def _regular(text: str) -> str:
    """obonet parts stanzas by blank lines alone, and logs a complaint if the header has no name."""
    lines = filter(None, (_plain_ids(line.strip()) for line in text.split("\n")))
    return "\n".join(["ontology: unnamed", *("\n" * line.startswith("[") + line for line in lines)])


def _plain_ids(line: str) -> str:
    """obonet takes stray spaces and comments for part of an id, and an empty value for a term."""
    if (tagged := _ID_TAG.fullmatch(line)) is None:
        return line
    ids = tagged[2].split()
    return f"{tagged[1]}: {' '.join(ids)}" if ids else ""
