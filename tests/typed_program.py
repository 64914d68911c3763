"""A user's program, for mypy alone: nothing runs it.

`assert_type` fails on a name that has become `Any`. An ignore that is no longer needed fails too,
so each one shows a mistake that a user's type checker catches.
"""

from typing import Any, assert_type

import torch

import hypembed as he
from hypembed.gnn import Adam
from hypembed.nn import SpaceEmbedding


def embeddings() -> None:
    model = he.fit("karate", "H2", epochs=5, loss="hinge")
    assert_type(model, he.Embedding)
    assert_type(he.evaluate(model, "karate").map, float)
    he.fit("karate", "H2", epoch=5)  # type: ignore[call-arg]


def trees() -> None:
    scores = he.score_tree(he.trees.embed_tree("tree:2,3", 0.1))
    assert_type(scores, he.TreeScores)
    assert_type(scores.as_dict(), dict[str, Any])


def modules(rows: torch.Tensor) -> None:
    module = he.nn.SpaceEmbedding(10, "H2")
    assert_type(module, SpaceEmbedding)
    assert_type(module.forward(rows), torch.Tensor)
    he.nn.SpaceEmbedding("H2", 10)  # type: ignore[arg-type]


def networks() -> None:
    data = he.gnn.load_data("blocks")
    split = he.gnn.NodeSplit.draw(data.labels)
    run = he.gnn.train(data, "gcn", split, Adam(steps=5))
    assert_type(run, he.gnn.Run)
    assert_type(he.gnn.gap_bounds(run).loss_gap, he.gnn.GapBound)
    certificate = he.gnn.certify_holdout(run.predictions, data.labels, split)
    assert_type(certificate, he.gnn.ErrorCertificate)
    assert_type(he.gnn.compare(data)[0].trials[0], he.gnn.SeedResult)
    he.gnn.gap_bounds(split)  # type: ignore[arg-type]
