"""A guarantee for a split edge list, whose edges are no independent draws."""

import math

import numpy as np
from numpy.typing import NDArray

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.bounds.certificates.risk import RiskCertificate
from hypembed.evaluation.blocks import map_blocks
from hypembed.evaluation.held_out import leaked_pairs, without_unseen_links
from hypembed.evaluation.ranking import with_split
from hypembed.graphs import Graph
from hypembed.graphs.splits import joined_pairs
from hypembed.models.functions import ScorerLike
from hypembed.models.provenance import other_exposure, training_graph
from hypembed.models.scorer import Scorer
from hypembed.problem.pairs import non_neighbor_weights
from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_count, check_fraction
from hypembed.support.wording import confidence

# `split_edges` draws from the seed itself.
_SCORING_STREAM = (0x6C696E6B,)


def certify_links(
    model: ScorerLike,
    train: GraphLike,
    test: GraphLike,
    *,
    top: int = 10,
    unseen: int | None = None,
    delta: float = 0.05,
    candidates: int = 1,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> RiskCertificate:
    """Bound the share of unscored links that the model misses, by its misses on scored ones.

    A link is missed unless its tail is among the `top` nodes nearest to its head, leaving out the
    head's training neighbours; an undirected link must be found from both ends. Ties count
    against the model. No held-out link is left out as a rival, so which links are missed does not
    depend on which are scored.

    The bound needs the scored links to be a uniform draw from a pool that training never saw.
    `split_edges` is not uniform over a graph's edges, as it keeps a spanning forest. So by default
    the pool is `test` itself: a random half is scored, and the bound is about the other half.
    Links to a node that the model lacks are left out of that pool, and counted in `unseen_links`.

    Args:
        model: A trained model, a function of arrays of head rows and tail rows of `train`, or a
            square matrix on those rows. In the last two, higher is likelier. They record nothing of
            their training, so it rests on your word that they never saw `test`.
        train: The edges that it was trained on.
        test: Links that had no part in training, early stopping or tuning.
        top: How many nearest nodes count as found.
        unseen: Vouch that `test` is a uniform draw from a pool that holds this many more links,
            none trained on. All of `test` is then scored, and the bound is about the others.
            A link to a node that the model lacks then counts as missed.
        delta: The chance, over that draw, that the bound may fail.
        candidates: How many models, or values of `top`, were compared, if this is the best.
        seed: Fixes the half that is scored.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    delta, top = check_fraction("delta", delta), check_count("top", top)
    log_prior = -math.log(check_count("candidates", candidates))
    model, train, test = with_split(model, train, test)
    known = training_graph(model, train)
    pool, unseen_links = without_unseen_links(test, model.names, quiet=True)
    link_of_edge, links = _links(pool, known)
    if exposure := other_exposure(model, pool):
        raise InputError(f"{exposure}: certify by links that had no part in making the model")
    scored = np.ones(links, dtype=bool)
    if unseen is None:
        stream = np.random.SeedSequence(check_count("seed", seed, 0), spawn_key=_SCORING_STREAM)
        scored = np.random.default_rng(stream).permutation(links) < links // 2
        remaining = links - links // 2
    else:
        remaining = check_count("unseen", unseen)
    missed = missed_links(
        model, known, pool.with_edges(scored[link_of_edge]), top, threads, progress
    )
    errors, count = len(np.unique(link_of_edge[scored[link_of_edge]][missed])), int(scored.sum())
    if unseen is not None:
        # Nobody knows how many of the pool's other links have such a node, so these are misses.
        lost = len(joined_pairs(test)[0]) - links
        errors, count = errors + lost, count + lost
    share = holdout_bound(errors, count, remaining, delta, log_prior=log_prior)
    # The share is a whole count over `remaining`, so whole numbers round the rest down exactly.
    percent = 100 * (remaining - round(share * remaining)) // remaining
    guarantee = (
        f"{confidence(delta)}, a list of {top:,} suggestions for each node finds at least "
        f"{percent}% of the hidden links. It was tried on {count:,} of them, drawn at random, and "
        f"the claim is about the other {remaining:,}."
    )
    vacuous = percent / 100 <= blind_recall(known, pool, top)
    if vacuous:
        guarantee += " That says nothing, since a list drawn blindly would do as well."
    if unseen_links:
        guarantee += _about_unseen_links(unseen_links, are_misses=unseen is not None)
    terms = {"top": top, "misses": errors, "unseen": remaining}
    return RiskCertificate(
        share,
        "hypergeometric",
        delta,
        errors / count,
        count,
        vacuous,
        guarantee,
        terms,
        model,
        unseen_links,
    )


def blind_recall(known: Graph, links: Graph, top: int, *, each_node: bool = True) -> float:
    """About the share of these links that lists of `top` find, if the scores are random."""
    rivals = non_neighbor_weights(known, np.ones(known.node_count, dtype=np.int64))
    if not each_node:
        return min(top * (1 if known.directed else 2) / max(int(rivals.sum()), 1), 1.0)
    most = rivals[links.heads]
    if not links.directed:
        most = np.maximum(most, rivals[links.tails])
    return float(np.mean(top / np.maximum(most, top)))


def _about_unseen_links(count: int, *, are_misses: bool) -> str:
    links = "1 link" if count == 1 else f"{count:,} links"
    if are_misses:
        return f" The misses include {links} to a node that training had not seen."
    return (
        f" It is about links between nodes that the model has, and leaves out {links} to a node "
        "that training had not seen."
    )


def _links(test: Graph, known: Graph) -> tuple[Integers, int]:
    """Number the joined pairs, since opposite edges are held out together."""
    if len(leaked_pairs(test, known)):
        raise InputError("some held-out links were trained on: give two graphs that share no pair")
    pairs, link_of_edge = joined_pairs(test)
    if len(pairs) < 2:
        raise InputError("a certificate needs at least two held-out links: hold more out")
    return link_of_edge, len(pairs)


def missed_links(
    model: Scorer,
    known: Graph,
    scored: Graph,
    top: int,
    threads: int | None,
    progress: bool | None,
) -> NDArray[np.bool_]:
    """For each ordered edge, whether `top` rivals or more are at least as near as its tail."""

    def misses(block: Integers, distances: Floats) -> list[NDArray[np.bool_]]:
        found = []
        for row, line in zip(block, distances, strict=True):
            line[~known.candidates(row)] = np.inf
            first_out = np.partition(line, top)[top] if top < len(line) else np.inf
            found.append(line[scored.tails_of(row)] >= first_out)
        return found

    heads = np.flatnonzero(np.diff(scored.offsets))
    blocks = map_blocks(misses, model, heads, "links", threads, progress)
    return np.concatenate([row for block in blocks for row in block])
