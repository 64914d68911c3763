"""Training a network while recording the gap between its training and test figures."""

import copy
import math
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector

from hypembed.bounds.gnn.architecture import Architecture
from hypembed.gnn.models import seeded
from hypembed.gnn.optimizers import SGD, Adam
from hypembed.gnn.own_modules import (
    ModelLike,
    check_scores,
    initial_module,
    known_architecture,
    model_name,
    module_inputs,
    resolved,
)
from hypembed.graphs.labels import UNLABELLED, labels_at
from hypembed.graphs.node_data import NodeData
from hypembed.graphs.node_splitters import NodeSplit, RandomNodes, as_split
from hypembed.readers.node_datasets import DataLike, load_data
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.support.devices import checked_device
from hypembed.support.errors import InputError, check_count
from hypembed.support.progress import progress_bar
from hypembed.support.results import NOT_PRINTED, Result


@dataclass(frozen=True, eq=False)
class History(Result):
    """Figures after each number of steps in `steps`, from 0 to the last.

    Test figures are over the test nodes that have a label, and NaN if none has. `gradient_gap`
    is the norm of the difference between the training and the test loss's gradients.
    """

    steps: Integers
    train_loss: Floats
    test_loss: Floats
    train_accuracy: Floats
    test_accuracy: Floats
    gradient_gap: Floats

    _derived = ("loss_gap", "accuracy_gap")

    @property
    def loss_gap(self) -> Floats:
        return np.abs(self.test_loss - self.train_loss)

    @property
    def accuracy_gap(self) -> Floats:
        return np.abs(self.test_accuracy - self.train_accuracy)


@dataclass(frozen=True, eq=False)
class Run(Result):
    """A trained network, with where it started and its predicted class for every node.

    `architecture` is None if the network is not one of the paper's.
    """

    data: NodeData = field(metadata=NOT_PRINTED)
    split: NodeSplit = field(metadata=NOT_PRINTED)
    optimizer: Adam | SGD
    seed: int
    initial_model: nn.Module = field(metadata=NOT_PRINTED)
    model: nn.Module = field(metadata=NOT_PRINTED)
    history: History
    predictions: Integers = field(metadata=NOT_PRINTED)
    architecture: Architecture | None = None

    _derived = ("distance",)

    @property
    def distance(self) -> float:
        """How far training moved the weights."""
        start, end = (
            parameters_to_vector(model.parameters()).detach().cpu().double()
            for model in (self.initial_model, self.model)
        )
        return float(torch.dist(start, end))


@torch.enable_grad()
def train(
    data: DataLike,
    model: ModelLike,
    split: NodeSplit | RandomNodes,
    optimizer: Adam | SGD | None = None,
    *,
    seed: int = 0,
    record_every: int = 10,
    device: torch.device | str = "cpu",
    progress: bool | None = None,
) -> Run:
    """Fit a network to the labels of `split.train`, by default as the paper's experiments do.

    No other label reaches the weights, and the last step's weights are the result. `seed` sets
    the initial weights, the batches, a splitter's draw and, on the CPU, any dropout.

    `model` is an `Architecture` or its name, a network in a space such as "hgcn/H8", or your own:
    a torch module, of which a copy is trained, or a class or function that makes one from the
    numbers of features and classes. Its `forward` takes `(x, edge_index)`, `(x, adjacency)`,
    `(data)` or `(x)`, and returns a row of class scores for each node.
    """
    data = load_data(data)
    split = as_split(split, data.labels, seed)
    device = checked_device(str(device))
    optimizer = optimizer or Adam()
    if not isinstance(optimizer, Adam | SGD):
        raise InputError(f"optimizer must be hypembed.gnn's Adam() or SGD(), not {optimizer!r}")
    record_every = check_count("record_every", record_every)
    model = resolved(model)
    architecture = known_architecture(model)
    name = model_name(model)
    # The 1 makes the batches independent of a split that was drawn with the same seed.
    generator = random_stream(seed, 1)
    with seeded(seed), progress_bar(name, optimizer.steps, progress) as advance:
        network = initial_module(model, data, seed).to(device, torch.float32)
        task = _Task(network, name, data, split, device)
        initial = copy.deepcopy(network)
        records = {0: task.measure()}
        method = torch.optim.Adam if isinstance(optimizer, Adam) else torch.optim.SGD
        stepper = method(task.weights)
        for step, size in enumerate(optimizer.step_sizes(architecture), start=1):
            stepper.param_groups[0]["lr"] = size
            task.batch_loss(optimizer.batch_size, generator).backward()
            stepper.step()
            stepper.zero_grad()
            if step % record_every == 0 or step == optimizer.steps:
                records[step] = task.measure()
            advance(1)
        predictions = task.scores().argmax(dim=1).cpu().numpy()
    history = History(np.array(list(records)), *np.array(list(records.values())).T)
    return Run(data, split, optimizer, seed, initial, network, history, predictions, architecture)


class _Task:
    """A network, with the data and the split as tensors on its device."""

    def __init__(
        self, network: nn.Module, name: str, data: NodeData, split: NodeSplit, device: torch.device
    ) -> None:
        labels_at(data.labels, split.train, "training")
        self.network, self.name = network, name
        self.inputs, self.keywords = module_inputs(network, data, device)
        self.labels = torch.as_tensor(data.labels, device=device)
        self.train = torch.as_tensor(split.train, device=device)
        self.test = torch.as_tensor(split.test[data.labels[split.test] != UNLABELLED]).to(device)
        # This first call also gives any lazy layer its weights.
        check_scores(self.scores(), name, data)
        self.weights = [block for block in network.parameters() if block.requires_grad]

    def scores(self, *, training: bool = False) -> Tensor:
        scores: Tensor = self.network.train(training)(*self.inputs, **self.keywords)
        return scores

    def batch_loss(self, size: int, generator: np.random.Generator) -> Tensor:
        drawn = generator.choice(len(self.train), min(size, len(self.train)), replace=False)
        nodes = self.train[torch.as_tensor(drawn, device=self.train.device)]
        return self._loss(self.scores(training=True), nodes)

    def measure(self) -> list[float]:
        """One row of a `History`."""
        scores = self.scores()
        if not scores.isfinite().all():
            raise InputError(
                f'{self.name} diverged: lower the step size, or scale features by `normalize="l2"`'
            )
        sets = (self.train, self.test)
        losses = [self._loss(scores, nodes) for nodes in sets]
        right = (scores.argmax(dim=1) == self.labels).double()
        gap = torch.autograd.grad(losses[0] - losses[1], self.weights, materialize_grads=True)
        gap_norm = torch.cat([block.flatten() for block in gap]).double().norm().item()
        return [
            *(loss.item() for loss in losses),
            *(right[nodes].mean().item() for nodes in sets),
            gap_norm if len(self.test) else math.nan,
        ]

    def _loss(self, scores: Tensor, nodes: Tensor) -> Tensor:
        return cross_entropy(scores[nodes], self.labels[nodes])
