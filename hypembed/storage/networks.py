"""A network in a file: beside its points, the weights and the map of the features."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hypembed.learners.networks.design import OWN_KIND, Network
from hypembed.learners.networks.features import FeatureMap
from hypembed.learners.networks.learner import NetworkLearner
from hypembed.learners.networks.model import NetworkEmbedding
from hypembed.models.embedding import Embedding
from hypembed.support.errors import InputError
from hypembed.support.names import Name

_WEIGHT = "weight."


def network_contents(
    model: NetworkEmbedding, checked_name: Callable[[Name], Name]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header's fields and the arrays."""
    network = model.network
    if network.design.kind == OWN_KIND:
        raise InputError(
            "a file holds no code, so it cannot hold a module of your own: save the model's "
            "to_embedding(), which has its points"
        )
    fields = {
        "directed": network.directed,
        "class_names": list(map(checked_name, network.class_names)),
        "weights": list(network.weights),
        "learn_curvature": network.design.learn_curvature,
        "radii": [factor.radius for factor in network.design.space.factors],
    }
    arrays = {_WEIGHT + name: values for name, values in network.weights.items()}
    if model.class_probabilities is not None:
        arrays["class_probabilities"] = model.class_probabilities
    return fields, arrays | network.feature_map._asdict()


def restored_network(
    points: Embedding,
    fields: Mapping[str, Any],
    arrays: Mapping[str, Any],
    restored_name: Callable[[Any], Name],
) -> NetworkEmbedding:
    """Parts that do not fit together raise a `ValueError`."""
    run = points.settings["network"]
    learner = NetworkLearner.of(str(run["name"]))
    sizes = zip(learner.space.factors, run["first_scales"], fields["radii"], strict=True)
    factors = [one.resized(scale=scale, radius=radius) for one, scale, radius in sizes]
    design = replace(
        learner.design,
        space=learner.space.with_factors(factors),
        learn_curvature=bool(fields["learn_curvature"]),
    )
    feature_map = FeatureMap(*(arrays[name] for name in FeatureMap._fields))
    weights = {name: arrays[_WEIGHT + name] for name in fields["weights"]}
    class_names = tuple(map(restored_name, fields["class_names"]))
    probabilities = arrays["class_probabilities"] if class_names else None
    fitting = feature_map.projection.shape[1:] == feature_map.centre.shape and (
        probabilities is None or probabilities.shape == (len(points), len(class_names))
    )
    if not (fitting and all(np.isfinite(one).all() for one in (*feature_map, *weights.values()))):
        raise ValueError
    model = NetworkEmbedding(
        points.names,
        points.points,
        points.space,
        points.settings,
        Network(design, feature_map, weights, bool(fields["directed"]), class_names),
        probabilities,
        losses=points.losses,
        validation=points.validation,
        **({} if points.popular is None else points.popular.arguments()),
    )
    model.learner = replace(learner, design=design).settled(model)
    return model
