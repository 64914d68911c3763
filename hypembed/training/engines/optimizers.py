"""Riemannian optimisers that update chosen rows of one factor's chart.

geoopt's sparse optimisers find the distinct rows of each batch, which makes a GPU wait for the
host, and do not limit a hub's step. Here rows may repeat: each repeat carries the row's whole
gradient, so all of them write the same values, and every shape is known in advance.
"""

from typing import TypeAlias

import torch
from torch import Tensor

from hypembed.geometry import Factor
from hypembed.support.arrays import dot, norm

Rate: TypeAlias = float | Tensor
"""One rate, or a column with a rate for each row."""


class RowSGD:
    """Steps along the gradient. `chart` is a view of the factor's columns, updated in place."""

    def __init__(self, factor: Factor, chart: Tensor) -> None:
        self.factor, self._chart = factor, chart

    def update(self, rows: Tensor | slice, partials: Tensor, rate: Rate) -> tuple[Tensor, Tensor]:
        """Move these rows. Returns their gradients and their steps, both in the unit model."""
        points = self._chart[rows]
        gradient = self.factor.gradient(points, partials)
        step = self._step(rows, points, gradient, rate)
        self._chart[rows] = self.factor.confine(self.factor.move(points, step))
        return gradient, step

    def moments(self) -> dict[str, Tensor]:
        """What it remembers of earlier steps."""
        return {}

    def _step(self, rows: Tensor | slice, points: Tensor, gradient: Tensor, rate: Rate) -> Tensor:
        """`gradient` is the unit model's, which is `scale` times the factor's."""
        return self._against(gradient, rate / self.factor.scale)

    def _against(self, direction: Tensor, rate: Rate) -> Tensor:
        """The step against `direction`, in the unit model and cut to the longest allowed."""
        unit_rate, longest = rate / self.factor.scale, self.factor.unit_longest_step
        lengths: Tensor = unit_rate * norm(direction)[..., None]
        return direction * (-unit_rate * longest / lengths.clamp_(min=longest))


class RowAdam(RowSGD):
    """Bécigneul and Ganea's Riemannian Adam. A row's moments age only when it has a gradient."""

    _FIRST_DECAY, _SECOND_DECAY, _LEAST_SPREAD = 0.9, 0.999, 1e-8

    def __init__(self, factor: Factor, chart: Tensor) -> None:
        super().__init__(factor, chart)
        self._first = chart.new_zeros(chart.shape)
        self._second = chart.new_zeros((len(chart), 1))
        self._ages = chart.new_zeros((len(chart), 1))

    def moments(self) -> dict[str, Tensor]:
        return {"first": self._first, "second": self._second, "ages": self._ages}

    def _step(self, rows: Tensor | slice, points: Tensor, gradient: Tensor, rate: Rate) -> Tensor:
        gradient = gradient / self.factor.scale
        size = dot(gradient, gradient)
        active = (size > 0).to(size.dtype)
        first = torch.lerp(self._first[rows], gradient, active * (1 - self._FIRST_DECAY))
        second = torch.lerp(self._second[rows], size, active * (1 - self._SECOND_DECAY))
        ages = self._ages[rows] + active
        mean = first / (1 - self._FIRST_DECAY ** ages.clamp(min=1))
        spread = torch.sqrt(second / (1 - self._SECOND_DECAY ** ages.clamp(min=1)))
        step = self._against(active * mean / (spread + self._LEAST_SPREAD), rate)
        self._first[rows] = self.factor.transport(points, step, first)
        self._second[rows], self._ages[rows] = second, ages
        return step


OPTIMIZERS: dict[str, type[RowSGD]] = {"sgd": RowSGD, "adam": RowAdam}
