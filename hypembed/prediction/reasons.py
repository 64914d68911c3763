"""What speaks for a suggested parent, in a few words that a curator can check."""

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.learners.terms.wording import words_of
from hypembed.support.arrays import Integers


def reasons_for(direct: Graph, heads: Integers, tails: Integers) -> list[str]:
    """For each term and its suggested parent, among a hierarchy's direct edges."""
    children = sparse.csr_array(direct.adjacency().T)

    def children_of(rows: Integers) -> Integers:
        spans = (children.indices[children.indptr[row] : children.indptr[row + 1]] for row in rows)
        return np.concatenate([rows[:0], *spans])

    reasons = []
    for head, tail in zip(heads, tails, strict=True):
        parents = direct.tails_of(head)
        siblings = np.intersect1d(children_of(parents), children_of(np.array([tail])))
        facts = [_shared_words(direct.names.label(head), direct.names.label(tail))]
        if len(siblings):
            facts.append(f"a parent of {len(siblings):,} of its siblings")
        elif tail in children_of(parents):
            facts.append("its sibling")
        reasons.append("; ".join(filter(None, facts)) or "near it in the model")
    return reasons


def _shared_words(child: str | None, parent: str | None) -> str | None:
    own, wanted = words_of(child or ""), words_of(parent or "")
    shared = [word for word in wanted if word in own]
    if shared and shared == wanted:
        return "its label has all of the parent's words"
    # Short words are mostly "of" and "the".
    telling = [word for word in shared if len(word) > 3]
    return f"both labels have {', '.join(telling[:3])}" if telling else None
