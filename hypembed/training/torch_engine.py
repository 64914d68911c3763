"""The torch engine: batches of tuples, drawn and applied on any device."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from hypembed.arrays import Floats, Integers
from hypembed.devices import checked_device
from hypembed.errors import InputError
from hypembed.problem import Problem
from hypembed.sampling.tables import PairTable, draw_tuples
from hypembed.training.optimizers import OPTIMIZERS
from hypembed.training.options import Training


class TorchEngine:
    """Riemannian SGD or Adam. A batch makes one step, with the sum of its tuples' gradients."""

    def __init__(
        self,
        problem: Problem,
        chart: Floats,
        sample: Integers | None,
        generator: np.random.Generator,
        training: Training,
    ) -> None:
        self._problem, self._training = problem, training
        self._device = device = checked_device(training.device)
        self._generator = torch.Generator(device).manual_seed(int(generator.integers(2**63)))
        self._chart = torch.tensor(chart, device=device)
        self._partials = torch.zeros_like(self._chart)
        self._every_row = torch.arange(len(chart), device=device)
        self._sample = None if sample is None else torch.tensor(sample, device=device)
        if sample is None:
            self._positive, self._negative = (_moved(table, device) for table in problem.tables)
        self._optimizers = [
            (OPTIMIZERS[training.optimizer](factor, self._chart[:, columns]), columns)
            for factor, columns in problem.space.columns()
        ]

    def run(self, count: int, rate: float) -> float:
        size = self._training.batch_size
        with _threads(self._training.threads):
            total = self._chart.new_zeros(())
            for done in range(0, count, size):
                total += self.step(min(size, count - done), rate)
        return float(total) / count

    def chart(self) -> Floats:
        return self._chart.cpu().numpy()

    def step(self, size: int, rate: float) -> Tensor:
        """Draw a batch and step on it. The sum of its losses stays on the device."""
        parts = self.draw(size)
        rows = torch.cat(parts, dim=1).long()
        with torch.enable_grad():
            points = self._chart[rows].requires_grad_()
            total = self._loss(*points.split([part.shape[1] for part in parts], dim=1))
            (partials,) = torch.autograd.grad(total, points)
        self._update(rows.flatten(), partials.flatten(end_dim=1), rate)
        return total.detach()

    def draw(self, size: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """A batch, in the four parts of `draw_tuples`."""
        law = self._problem.law
        if self._sample is None:
            shape = (size, law.negatives)
            return draw_tuples(self._positive, self._negative, law.keeps_head, shape, self._uniform)
        tuples = self._sample[(self._uniform((size,)) * len(self._sample)).long()]
        return tuples[:, :1, 0], tuples[:, :1, 1], tuples[:, 1:, 0], tuples[:, 1:, 1]

    def _uniform(self, shape: tuple[int, ...]) -> Tensor:
        return torch.rand(
            shape, generator=self._generator, dtype=torch.float64, device=self._device
        )

    def _loss(self, head: Tensor, tail: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        space, loss = self._problem.space, self._problem.loss
        positive = space.measure(head[:, 0], tail[:, 0], squared=loss.squared)
        negatives = space.measure(heads, tails, squared=loss.squared)
        total: Tensor = loss.value(positive, negatives).sum()
        if not total.requires_grad:
            raise InputError("the loss has no gradient: compute it from its arguments, in torch")
        return total

    def _update(self, rows: Tensor, partials: Tensor, rate: float) -> None:
        self._partials.index_add_(0, rows, partials)
        if len(rows) > len(self._every_row):
            rows = self._every_row
        summed = self._partials[rows]
        self._partials.index_fill_(0, rows, 0.0)
        for optimizer, columns in self._optimizers:
            optimizer.update(rows, summed[:, columns], rate)


def _moved(table: PairTable, device: torch.device) -> PairTable:
    return PairTable._make(
        torch.tensor(value, device=device) if isinstance(value, np.ndarray) else value
        for value in table
    )


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
