"""`fit` for a network's name, beside `fit` for a space."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, cast

import numpy as np

from hypembed.evaluation.ranking import rank_edges
from hypembed.learners.networks.learner import NetworkLearner, names_network
from hypembed.models.data import TrainingData
from hypembed.models.embedding import Embedding
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError, check_count
from hypembed.support.options import without_none
from hypembed.training import fitting
from hypembed.training.stopping import MOST_QUERIES, links_to_stop_by

Arguments = ParamSpec("Arguments")

_OPTIONS = ("epochs", "rate", "radius", "threads", "device", "validation", "held_out")


def _with_networks(fit_embedding: Callable[Arguments, Embedding]) -> Callable[Arguments, Embedding]:
    """The same signature and help. The module stays this one, where pickle must find it."""

    @functools.wraps(fit_embedding, assigned=("__name__", "__qualname__", "__doc__"))
    def either(graph: Any, space: Any = None, **options: Any) -> Embedding:
        if names_network(space):
            return _fit_network(graph, space, **without_none(options))
        return fitting.fit(graph, space, **options)

    return cast("Callable[Arguments, Embedding]", either)


fit = _with_networks(fitting.fit)


def _fit_network(
    graph: GraphLike, notation: str, seed: int = 0, progress: bool | None = None, **options: Any
) -> Embedding:
    if options.get("init") == "auto":
        del options["init"]
    if others := sorted(options.keys() - set(_OPTIONS)):
        raise InputError(f"`{others[0]}` is for embeddings, and {notation} is a network: drop it")
    learner = NetworkLearner.of(notation, options.get("radius"), rate=options.get("rate"))
    edges, seed = as_graph(graph), check_count("seed", seed, least=0)
    data = TrainingData(
        edges,
        seed=seed,
        threads=options.get("threads"),
        progress=progress,
        steps=check_count("epochs", options["epochs"]) if "epochs" in options else None,
        device=options.get("device", "cpu"),
    )
    stopping: Any = options
    rest, validation = links_to_stop_by(edges, stopping, seed)
    if validation is None:
        return learner.learn(data)
    links = validation.links

    def validate(model: Scorer) -> float:
        return rank_edges(model, links, rest, MOST_QUERIES, seed, non_edges=0).map

    model = learner.learn(replace(data, graph=rest, validate=validate))
    model.validation = np.stack(links.edge_rows()[:2], axis=1)
    model.rerecord(replace(model.record, graph=edges.record))
    return model
