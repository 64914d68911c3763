"""The parts of a saved blend that come beside its embedding: its graph and its network."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hypembed.graphs.archive import graph_contents, graph_from
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splitters import NewLeaves, RandomEdges, SecondParents, SpareEdges
from hypembed.graphs.times import LatestEdges
from hypembed.learners.blend.features import PairFeatures
from hypembed.learners.blend.learner import BlendLearner
from hypembed.learners.blend.model import Blend, BlendNetwork
from hypembed.learners.networks.features import FeatureMap
from hypembed.models.embedding import Embedding
from hypembed.support.errors import InputError

_KINDS = RandomEdges, SpareEdges, SecondParents, NewLeaves, LatestEdges
SPLITTERS = {kind.name: kind for kind in _KINDS}


def blend_contents(blend: Blend) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header's fields and the arrays."""
    if type(blend.splitter) not in SPLITTERS.values():
        raise InputError("a file holds no code, so it cannot hold a blend with your own splitter")
    fields, arrays = graph_contents(blend.candidates.edges, with_features=True)
    fields |= {
        "hierarchy": blend.candidates.hierarchy,
        "hiding": blend.splitter.name,
        "splitter": vars(blend.splitter),
        "limits": list(blend.features.limits),
        "embedding_settings": blend.embedding.settings,
    }
    if blend.features.likeness is not None:
        arrays |= blend.features.likeness.feature_map._asdict()
    return fields, arrays | blend.network._asdict()


def restored_blend(
    embedding: Embedding,
    fields: Mapping[str, Any],
    arrays: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> Blend:
    """Parts that do not fit together raise a `ValueError`."""
    edges = graph_from(embedding.names, fields, arrays)
    limits = [int(limit) for limit in fields["limits"]]
    feature_map = None
    if edges.attributes.features is not None:
        feature_map = FeatureMap(*(arrays[name] for name in FeatureMap._fields))
        if not all(np.isfinite(part).all() for part in feature_map):
            raise ValueError
    candidates = CandidateLinks(edges, bool(fields["hierarchy"]))
    features = PairFeatures(candidates, embedding, limits, feature_map)
    network = BlendNetwork(*(arrays[name].astype(np.float32) for name in BlendNetwork._fields))
    width = len(features.of_pairs(edges.heads[:1], edges.tails[:1])) + 1
    shapes = [(width,), (len(network.inner), width), (len(network.inner) + 1,)]
    for part, shape in zip(network, shapes, strict=True):
        if part.shape != shape or not np.isfinite(part).all():
            raise ValueError
    # Format 2 has no options for the splitter, which then had its defaults.
    splitter = SPLITTERS[fields["hiding"]](**fields.get("splitter", {}))
    blend = Blend(features, network, splitter, settings)
    blend.learner = BlendLearner()
    return blend
