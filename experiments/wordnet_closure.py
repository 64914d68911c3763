"""Write the transitive closure of WordNet's hypernym relation under one synset.

The database folder is the one that Debian's `wordnet-base` installs. The built-in graph is

    python experiments/wordnet_closure.py /usr/share/wordnet mammal.n.01 \
        hypembed/graphs/data/mammals.tsv.gz

and `entity.n.01` gives all nouns. Instances count as children. WordNet is Princeton
University's; its notice must go with every copy of the output.
"""

import argparse
import gzip
from pathlib import Path

import networkx as nx

from hypembed.support.files import replacing

PARTS_OF_SPEECH = {"n": "noun", "v": "verb"}
HYPERNYM_POINTERS = {"@", "@i"}


def records(path):
    """The fields of each line, without the licence (indented lines) and the gloss."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def read_hierarchy(folder, letter):
    """Edges from child to parent, between synsets named as in `dog.n.01`."""
    part = PARTS_OF_SPEECH[letter]
    senses = {fields[0]: fields[-int(fields[2]) :] for fields in records(folder / f"index.{part}")}
    names, hierarchy = {}, nx.DiGraph()
    for fields in records(folder / f"data.{part}"):
        offset, lemma = fields[0], fields[4].lower()
        names[offset] = f"{lemma}.{letter}.{senses[lemma].index(offset) + 1:02}"
        hierarchy.add_node(offset)
        count_at = 4 + 2 * int(fields[3], 16)
        for at in range(count_at + 1, count_at + 1 + 4 * int(fields[count_at]), 4):
            if fields[at] in HYPERNYM_POINTERS:
                hierarchy.add_edge(offset, fields[at + 1])
    return nx.relabel_nodes(hierarchy, names)


def edges_under(hierarchy, root, closure):
    below = nx.DiGraph(hierarchy.subgraph(nx.ancestors(hierarchy, root) | {root}))
    if not closure:
        return sorted(below.edges)
    return sorted((node, above) for node in below for above in nx.descendants(below, node))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("database", type=Path, help="the folder that holds data.noun")
    parser.add_argument("root", help="a noun or verb synset, such as mammal.n.01")
    parser.add_argument("out", type=Path, help="a .tsv or .tsv.gz file")
    parser.add_argument("--direct", action="store_true", help="write direct parents only")
    options = parser.parse_args()

    letter = options.root.rpartition(".")[0].rpartition(".")[2]
    if letter not in PARTS_OF_SPEECH:
        parser.error(f"{options.root} is not a noun or verb synset, such as mammal.n.01")
    if not (options.database / f"data.{PARTS_OF_SPEECH[letter]}").is_file():
        parser.error(f"{options.database} is not a WordNet database folder")
    hierarchy = read_hierarchy(options.database, letter)
    if options.root not in hierarchy:
        parser.error(f"WordNet has no synset {options.root}")

    edges = edges_under(hierarchy, options.root, closure=not options.direct)
    text = "".join(f"{child}\t{parent}\n" for child, parent in [("child", "parent"), *edges])
    with replacing(options.out) as path:
        # No time stamp, so that the same database gives the same bytes.
        compressed = options.out.suffix == ".gz"
        path.write_bytes(gzip.compress(text.encode(), mtime=0) if compressed else text.encode())
    print(f"wrote {len(edges):,} edges to {options.out}")


if __name__ == "__main__":
    main()
