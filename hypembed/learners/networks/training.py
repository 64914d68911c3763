"""The one loop that trains every network. Importing this loads torch."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from hypembed.learners.networks.design import Design, Network, Recipe
from hypembed.learners.networks.features import FeatureMap
from hypembed.learners.networks.model import NetworkEmbedding
from hypembed.learners.networks.objectives import class_loss, link_loss
from hypembed.learners.networks.running import Messages, Modules
from hypembed.models.data import TrainingData
from hypembed.models.record import Record
from hypembed.support.arrays import random_stream, spans
from hypembed.support.devices import checked_device, seeded, torch_threads
from hypembed.support.errors import InputError
from hypembed.support.machine import check_threads
from hypembed.support.progress import progress_bar
from hypembed.support.version import library_versions

_CHECKS = 10


def train(
    design: Design, recipe: Recipe, feature_map: FeatureMap, data: TrainingData
) -> NetworkEmbedding:
    """Train by Adam on the whole graph. If the data can validate, the best of ten checks is kept.

    The rate is constant, so a run of fewer steps gives the model of that check again.
    """
    device, generator = checked_device(data.device), random_stream(data.seed, "network")
    began = time.perf_counter()
    with torch_threads(check_threads(data.threads)), seeded(generator, device):
        model, steps = _best_check(design, recipe, feature_map, data, device, generator)
    run = recipe._replace(steps=steps)._asdict() | {
        "first_scales": [factor.scale for factor in design.space.factors],
        "device": data.device,
        "seconds": time.perf_counter() - began,
    }
    record = Record(graph=data.graph.record, seed=data.seed, versions=library_versions("torch"))
    model.rerecord(replace(record, network=run))
    return model


def _best_check(
    design: Design,
    recipe: Recipe,
    feature_map: FeatureMap,
    data: TrainingData,
    device: torch.device,
    generator: np.random.Generator,
) -> tuple[NetworkEmbedding, int]:
    attributes, edges = data.graph.attributes, data.candidates.edges
    class_names = attributes.class_names if data.goal == "classes" else ()
    untrained = Network(design, feature_map, {}, edges.directed, class_names)
    modules = Modules(untrained, recipe.dropout).to(device)
    inputs = torch.as_tensor(feature_map(attributes.features), device=device)
    messages = Messages.of(edges, device)
    if data.goal == "classes":
        assert attributes.classes is not None
        step_loss = class_loss(modules, inputs, messages, attributes.classes)
    else:
        step_loss = link_loss(modules, inputs, data.candidates, generator)
    optimizer = _optimizer(modules, recipe)
    losses: list[float] = []
    best, top = None, -math.inf
    with progress_bar(design.kind, recipe.steps, data.progress) as advance:
        for stretch in spans(recipe.steps, math.ceil(recipe.steps / _CHECKS)):
            steps = stretch.stop - stretch.start
            modules.train()
            total = torch.zeros((), device=device)
            for _ in range(steps):
                optimizer.zero_grad()
                loss = step_loss()
                loss.backward()
                optimizer.step()
                total += loss.detach()
            losses.append(float(total) / steps)
            advance(steps, f"loss {losses[-1]:.4f}")
            if not all(one.isfinite().all() for one in (total, *modules.parameters())):
                break
            if data.validate is None and stretch.stop < recipe.steps:
                continue
            model = NetworkEmbedding.of(edges.names, modules.place(inputs, messages))
            model.losses = np.array(losses)
            score = 0.0 if data.validate is None else data.validate(model)
            # Of equal checks the later is kept, since a few validation nodes often tie.
            if best is None or score >= top:
                best, top = (model, stretch.stop), score
    if best is None:
        raise InputError(f"training diverged at a rate of {recipe.rate:g}: give a lower `rate`")
    return best


def _optimizer(modules: Modules, recipe: Recipe) -> torch.optim.Optimizer:
    """Only matrices decay: a bias, a scale or a curvature has no reason to be near zero."""
    parameters = list(modules.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [one for one in parameters if one.ndim > 1], "weight_decay": recipe.decay},
        {"params": [one for one in parameters if one.ndim <= 1]},
    ]
    return torch.optim.Adam(groups, lr=recipe.rate, fused=True)
