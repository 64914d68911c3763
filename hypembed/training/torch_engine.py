"""The torch engine: batches of tuples, drawn and applied on any device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from hypembed.arrays import Floats
from hypembed.devices import checked_device
from hypembed.errors import InputError
from hypembed.problem import Problem
from hypembed.sampling.tables import draw_tuples
from hypembed.training.engine import Outcome, Sample, Stretch
from hypembed.training.optimizers import OPTIMIZERS
from hypembed.training.options import Training


class TorchEngine:
    """Riemannian SGD or Adam. A batch makes one step, with the sum of its tuples' gradients."""

    def __init__(
        self, problem: Problem, chart: Floats, generator: np.random.Generator, training: Training
    ) -> None:
        self._problem, self._training = problem, training
        self._device = device = checked_device(training.device)
        self._generator = torch.Generator(device).manual_seed(int(generator.integers(2**63)))
        self._chart = torch.tensor(chart, device=device)
        self._partials = torch.zeros_like(self._chart)
        self._every_row = torch.arange(len(chart), device=device)
        self._log_scales = self._chart.new_zeros(len(problem.space.factors), requires_grad=True)
        self._sample: Sample | None = None
        if problem.draws_from_laws:
            self._positive, self._negative = (_moved(table, device) for table in problem.tables)
        self._optimizers = [
            OPTIMIZERS[training.optimizer](factor, self._chart[:, columns])
            for factor, columns in problem.space.columns()
        ]

    def run(self, stretch: Stretch) -> Outcome:
        size, count = self._training.batch_size, stretch.tuples
        self.prepare(stretch)
        with _threads(self._training.threads):
            total = self._chart.new_zeros(())
            for done in range(0, count, size):
                total += self.step(min(size, count - done), stretch.rate)
        slopes = self._log_scales.grad
        slopes = torch.zeros_like(self._log_scales) if slopes is None else slopes
        return Outcome(float(total) / count, slopes.cpu().numpy() / count)

    def chart(self) -> Floats:
        return self._chart.cpu().numpy()

    def prepare(self, stretch: Stretch) -> None:
        """Take up a stretch's space, and move its sample to the device unless it is there."""
        self._space, self._log_scales.grad = stretch.space, None
        for optimizer, factor in zip(self._optimizers, stretch.space.factors, strict=True):
            optimizer.factor = factor
        if stretch.sample is not self._sample:
            self._sample = stretch.sample
            self._on_device: Any = stretch.sample and _moved(stretch.sample, self._device)

    def step(self, size: int, rate: float) -> Tensor:
        """Draw a batch and step on it. The sum of its losses stays on the device."""
        parts, multipliers = self.draw(size)
        rows = torch.cat(parts, dim=1).long()
        with torch.enable_grad():
            points = self._chart[rows].requires_grad_()
            total = self._loss(points.split([part.shape[1] for part in parts], dim=1), multipliers)
            total.backward()
        self._update(rows.flatten(), cast(Tensor, points.grad).flatten(end_dim=1), rate)
        return total.detach()

    def draw(self, size: int) -> tuple[tuple[Tensor, ...], Tensor | None]:
        """A batch, in the four parts of `draw_tuples`, and its multipliers if it has any."""
        law = self._problem.law
        if self._sample is None:
            tables, shape = (self._positive, self._negative), (size, law.negatives)
            return draw_tuples(*tables, law.keeps_head, shape, self._uniform), None
        pairs, multipliers = self._on_device
        chosen = (self._uniform((size,)) * len(pairs)).long()
        tuples = pairs[chosen]
        parts = tuples[:, :1, 0], tuples[:, :1, 1], tuples[:, 1:, 0], tuples[:, 1:, 1]
        return parts, None if multipliers is None else multipliers[chosen]

    def _uniform(self, shape: tuple[int, ...]) -> Tensor:
        return torch.rand(
            shape, generator=self._generator, dtype=torch.float64, device=self._device
        )

    def _loss(self, ends: tuple[Tensor, ...], multipliers: Tensor | None) -> Tensor:
        loss = self._problem.loss
        ratios = self._log_scales.exp() if self._training.learn_curvature else None
        positive = self._space.measure(*ends[:2], squared=loss.squared, ratios=ratios)
        negatives = self._space.measure(*ends[2:], squared=loss.squared, ratios=ratios)
        if multipliers is not None:
            positive, negatives = positive * multipliers[:, :1], negatives * multipliers[:, 1:]
        positive = positive[:, 0]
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
        for optimizer, (_, columns) in zip(self._optimizers, self._space.columns(), strict=True):
            optimizer.update(rows, summed[:, columns], rate)


def _moved(table: Any, device: torch.device) -> Any:
    """A named tuple with its arrays on the device."""
    return table._make(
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
