"""The torch engine: batches of tuples, drawn and applied on any device."""

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hypembed.geometry import Euclidean
from hypembed.geometry.popularity import less_popularity
from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.problem.tables import PathPool, Sample, draw_tuples
from hypembed.support.arrays import Floats, Integers, State, dot, join, norm
from hypembed.support.devices import checked_device, torch_threads
from hypembed.support.errors import InputError
from hypembed.training.engines.engine import Outcome, Stretch
from hypembed.training.engines.optimizers import OPTIMIZERS
from hypembed.training.engines.torch_pairs import Pairs, pairs_in, pull_partials

# On a CPU a batch is summed in pieces of at most this size, which bounds its memory.
_COORDINATES_PER_PIECE = 2**21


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
        self._scale_slopes = self._chart.new_zeros(len(problem.space.factors))
        self._piece = _tuples_per_piece(problem) if device.type == "cpu" else sys.maxsize
        self._sample: Sample | PathPool | None = None
        if problem.draws_from_laws:
            self._positive, self._negative = (
                _copy_to_device(table, device) for table in problem.tables
            )
            # A tuple's pairs share their head, unless a head with no negative is redrawn.
            self._one_head = problem.law.keeps_head and bool(problem.negative.open_weights.all())
        self._popularity_rates: Tensor | None = None
        parts = list(problem.space.columns())
        if problem.space.has_popularity:
            # To an optimiser, popularity is one more factor: a line that ends at the limit.
            parts.append((Euclidean(1, radius=problem.space.popularity_limit), slice(-1, None)))
        self._optimizers = [
            OPTIMIZERS[training.optimizer](factor, self._chart[:, columns])
            for factor, columns in parts
        ]

    def run(self, stretch: Stretch) -> Outcome:
        size, count = self._training.batch_size, stretch.tuples
        self.prepare(stretch)
        with torch_threads(self._training.threads):
            total = self._chart.new_zeros(())
            for done in range(0, count, size):
                total += self.step(min(size, count - done), stretch.rate)
        return Outcome(float(total) / count, self._scale_slopes.cpu().numpy() / count)

    def chart(self) -> Floats:
        return self._chart.cpu().numpy()

    def state(self) -> State:
        tensors = self._tensors() | {"stream": self._generator.get_state()}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, state: State) -> None:
        self._generator.set_state(torch.tensor(state["stream"], device="cpu"))
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.from_numpy(state[name]))

    def close(self) -> None:
        """torch keeps its own pool of device memory, to which the tensors return."""

    def _tensors(self) -> dict[str, Tensor]:
        moments = {
            f"{name}_{position}": tensor
            for position, optimizer in enumerate(self._optimizers)
            for name, tensor in optimizer.moments().items()
        }
        return {"chart": self._chart} | moments

    def prepare(self, stretch: Stretch) -> None:
        """Switch to the stretch's space, and copy its sample to the device unless it is there."""
        self._space, self._fixed = stretch.space, stretch.fixed
        if stretch.popularity_rates is not None:
            self._popularity_rates = torch.tensor(stretch.popularity_rates, device=self._device)
        self._scale_slopes.zero_()
        for optimizer, factor in zip(self._optimizers, stretch.space.factors, strict=False):
            optimizer.factor = factor
        sample = stretch.sample
        if sample is not self._sample:
            self._sample = sample
            self._on_device: Any = sample and _copy_to_device(sample, self._device)
        elif isinstance(sample, PathPool):
            for row in sample.renewed_since(self._sources).tolist():
                self._on_device.sources[row] = int(sample.sources[row])
                self._on_device.lengths[row].copy_(torch.from_numpy(sample.lengths[row]))
        if isinstance(sample, PathPool):
            self._sources: Integers = sample.sources.copy()

    def step(self, size: int, rate: float) -> Tensor:
        """Draw a batch and step on it. The sum of its losses stays on the device."""
        totals, touched = [], []
        for done in range(0, size, self._piece):
            heads, tails, multipliers = self._draw_pairs(min(self._piece, size - done))
            totals.append(self._add_partials(heads, tails, multipliers))
            if self._training.pull:
                self._add_pull(torch.cat([heads[:, 0], tails[:, 0]]))
            touched += [heads.flatten(), tails.flatten()]
        self._update(self._rows_to_move(touched), rate)
        return sum(totals[1:], totals[0])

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

    def _draw_pairs(self, size: int) -> tuple[Tensor, Tensor, Tensor | None]:
        """Heads, tails and multipliers, with the positive first. Heads may be a single column."""
        if isinstance(self._sample, PathPool):
            pool: PathPool = self._on_device
            chosen = (self._uniform((size, 1)) * len(pool.sources)).long()
            return pool.pairs(chosen, self._uniform((size, 1 + self._problem.law.negatives)))
        (head, tail, heads, tails), multipliers = self.draw(size)
        if self._sample is not None or not self._one_head:
            head = torch.cat([head, heads.expand_as(tails)], dim=1)
        return head.long(), torch.cat([tail, tails], dim=1).long(), multipliers

    def _add_partials(self, heads: Tensor, tails: Tensor, multipliers: Tensor | None) -> Tensor:
        """Add these tuples' derivatives to their nodes', and return the sum of their losses."""
        head_points, tail_points = self._chart[heads], self._chart[tails]
        factors = [
            pairs_in(factor, head_points[..., columns], tail_points[..., columns])
            for factor, columns in self._space.columns()
        ]
        ends = [self._space.popularity_in(points) for points in (head_points, tail_points)]
        popularity = [end for end in ends if end is not None]
        total, slopes, in_popularity = self._loss_and_slopes(factors, popularity, multipliers)
        partials = [pairs.partials(slope) for pairs, slope in zip(factors, slopes, strict=True)]
        if popularity:
            partials.append((in_popularity[0][..., None], in_popularity[1][..., None]))
        for rows, parts in zip((heads, tails), zip(*partials, strict=True), strict=True):
            self._partials.index_add_(0, rows.flatten(), join(parts).flatten(end_dim=1))
        if self._training.learn_curvature:
            values = torch.stack([pairs.values for pairs in factors])
            self._scale_slopes += (torch.stack(slopes) * values).sum(dim=(1, 2))
        return total

    def _add_pull(self, rows: Tensor) -> None:
        for factor, columns in self._space.columns():
            partials = pull_partials(factor, self._chart[rows, columns])
            self._partials[:, columns].index_add_(0, rows, partials, alpha=self._training.pull)

    def _loss_and_slopes(
        self, factors: list[Pairs], popularity: list[Tensor], multipliers: Tensor | None
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The sum of the losses, and its slopes in the factors' values and the ends' popularity."""
        loss = self._problem.loss
        with torch.enable_grad():
            parts = [pairs.values.detach().requires_grad_() for pairs in factors]
            values = parts[0] if len(parts) == 1 else norm(torch.stack(parts, dim=-1))
            if loss.squared and self._space.has_distance:
                values = values**2
            if ends := [end.detach().requires_grad_() for end in popularity]:
                values = less_popularity(values, *ends, directed=self._problem.directed)
            if multipliers is not None:
                values = values * multipliers
            positive, negatives = values.split([1, values.shape[1] - 1], dim=1)
            total = loss.value(positive.squeeze(1), negatives).sum()
        slopes = None
        if total.requires_grad:
            slopes = torch.autograd.grad(total, parts + ends, allow_unused=True)
        if slopes is None or slopes[0] is None:
            raise InputError("the loss has no gradient: compute it from its arguments, in torch")
        in_ends = zip(slopes[len(parts) :], ends, strict=True)
        in_popularity = [
            torch.zeros_like(end) if slope is None else slope for slope, end in in_ends
        ]
        return total.detach(), list(slopes[: len(parts)]), in_popularity

    def _rows_to_move(self, touched: list[Tensor]) -> Tensor | slice:
        """The rows that the batch touched, less the fixed ones, whose partials are never read."""
        if sum(map(len, touched)) > len(self._chart) - self._fixed:
            # A batch with more rows than there are free nodes is quicker to apply to them all.
            return slice(self._fixed, None)
        # Rows may repeat, so the first free one stands in for the fixed ones.
        return torch.cat(touched).clamp_(min=self._fixed)

    def _update(self, rows: Tensor | slice, rate: float) -> None:
        summed = self._partials[rows]
        for position, (_, columns) in enumerate(self._space.columns()):
            gradient, step = self._optimizers[position].update(rows, summed[:, columns], rate)
            if self._training.learn_curvature:
                # `Outcome` gives the reason. The step is against the gradient, so this lowers it.
                self._scale_slopes[position].add_(_sum_once(rows, dot(gradient, step)) / 2)
        if self._popularity_rates is not None:
            self._optimizers[-1].update(rows, summed[:, -1:], self._popularity_rates[rows, None])
        if isinstance(rows, slice):
            self._partials[rows].zero_()
        else:
            self._partials.index_fill_(0, rows, 0.0)


def _sum_once(rows: Tensor | slice, values: Tensor) -> Tensor:
    """The sum of a column of values for these rows, in which a repeated row counts once."""
    if isinstance(rows, slice):
        return values.sum()
    ordered, order = rows.sort()
    is_first = ordered.diff(prepend=ordered[:1] - 1) > 0
    return (values[order, 0] * is_first).sum()


def _tuples_per_piece(problem: Problem) -> int:
    return max(1, _COORDINATES_PER_PIECE // ((1 + problem.law.negatives) * problem.space.width))


def _copy_to_device(table: Any, device: torch.device) -> Any:
    """A named tuple with its arrays on the device."""
    return table._make(
        torch.tensor(value, device=device) if isinstance(value, np.ndarray) else value
        for value in table
    )
