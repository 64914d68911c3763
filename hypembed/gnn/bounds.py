"""The constants of a trained network, and Theorems 4.3 and 4.5 with their conditions checked."""

import math
from dataclasses import dataclass

import torch

from hypembed.bounds.gnn.constants import (
    Constants,
    architecture_constants,
    checked_size,
    why_no_constants,
)
from hypembed.bounds.gnn.theorems import SplitTerms, gradient_gap_bound, loss_gap_bound
from hypembed.gnn.in_space import SpaceClassifier
from hypembed.gnn.models import FAMILIES, GPRGNN, Network, check_features
from hypembed.gnn.training import Run
from hypembed.graphs.node_splitters import NOT_UNIFORM
from hypembed.readers.node_datasets import DataLike, load_data
from hypembed.support.errors import InputError, check_fraction
from hypembed.support.results import Result

SPLIT_NOT_UNIFORM = f"{NOT_UNIFORM} (uniform=True, --assume-uniform)"
_IN_A_SPACE = (
    "the paper's theorems cover its own architectures, and not a network in a space, "
    "whose class scores are distances to learnt points"
)
_NOT_SMOOTH = "a plain ReLU's gradient jumps, which Theorem 4.5 excludes: set a power (--power)"


@dataclass(frozen=True)
class GapBound(Result):
    """An upper bound, or None and the reason that there is none.

    A value is `vacuous` when it is no less than `trivial`, which takes no theorem to reach.
    """

    value: float | None
    trivial: float | None = None
    reason: str | None = None

    _derived = ("vacuous",)

    @property
    def vacuous(self) -> bool | None:
        if self.value is None or self.trivial is None:
            return None
        return self.value >= self.trivial


@dataclass(frozen=True)
class GapBounds(Result):
    """What the theorems say of one run, each with probability 1 - `delta` over the split.

    Attributes:
        loss_gap: Theorem 4.3, on the test loss less the training loss. Its trivial value is the
            loss's range on the ball.
        test_loss: The training loss plus that. Its trivial value is a uniform guess's loss.
        gradient_gap: Theorem 4.5, capped at its trivial value 2 L_F.
        radius: The radius of the ball round the initial weights that the bounds cover.
        constants: The constants on that ball.
    """

    loss_gap: GapBound
    test_loss: GapBound
    gradient_gap: GapBound
    delta: float
    radius: float | None = None
    constants: Constants | None = None


def model_constants(data: DataLike, model: torch.nn.Module, *, radius: float = 0.0) -> Constants:
    """The constants at a network's weights, or over the ball of `radius` round them."""
    if isinstance(model, SpaceClassifier):
        raise InputError(_IN_A_SPACE)
    # A subclass may compute something else, so only the exact classes are vouched for.
    if not isinstance(model, Network) or type(model) is not FAMILIES.get(model.architecture.family):
        raise InputError(
            "constants need a known architecture, as build_model gives, not a "
            f"{type(model).__name__}; certify_holdout and certify_transfer serve any model"
        )
    data = load_data(data)
    radius = checked_size("radius", radius)
    check_features(model, data.feature_count)
    blocks = {name: block.detach().cpu().double() for name, block in model.named_parameters()}
    if not all(block.isfinite().all() for block in blocks.values()):
        raise InputError("the network's weights hold NaN or infinity: it has diverged")
    sizes = None
    if isinstance(model, GPRGNN):
        sizes = (blocks.pop("coefficients").abs() + radius).tolist()
    # Order 2 is a matrix's spectral norm and a bias's length.
    largest = max(float(torch.linalg.norm(block, ord=2)) for block in blocks.values())
    return architecture_constants(data, model.architecture, largest + radius, coefficients=sizes)


def gap_bounds(run: Run, delta: float = 0.05) -> GapBounds:
    """Bound a run's gaps. The bounds hold for any optimiser, and read no test label."""
    if not isinstance(run, Run):
        raise InputError(f"gap_bounds takes the result of train, not a {type(run).__name__}")
    delta = check_fraction("delta", delta)
    in_space = isinstance(run.model, SpaceClassifier)
    uncovered = _IN_A_SPACE if in_space else why_no_constants(run.architecture)
    if reason := uncovered if run.split.uniform else SPLIT_NOT_UNIFORM:
        refusal = GapBound(None, reason=reason)
        return GapBounds(refusal, refusal, refusal, delta)

    radius, share = covering_ball(run.distance)
    terms = SplitTerms.of(len(run.split.train), len(run.split.test), delta * share)
    constants = model_constants(run.data, run.initial_model, radius=radius)
    initial_loss = _largest_initial_loss(run)
    gap = loss_gap_bound(
        terms,
        parameters=_parameter_count(run),
        radius=radius,
        lipschitz=constants.lipschitz,
        initial_loss=initial_loss,
    )
    return GapBounds(
        GapBound(gap, initial_loss + constants.lipschitz * radius),
        GapBound(float(run.history.train_loss[-1]) + gap, math.log(run.data.class_count)),
        _gradient_gap(run, terms, radius, constants),
        delta,
        radius,
        constants,
    )


def covering_ball(distance: float) -> tuple[float, float]:
    """The least radius of 1, 2, 4, ... that reaches `distance`, and its share of delta.

    The distance depends on the split and the theorems' ball must not. So they are applied to
    every radius 2^(j-1) at once, with the shares 1 / (j (j + 1)), which add up to 1.
    """
    level = 1
    while 2.0 ** (level - 1) < distance:
        level += 1
    return 2.0 ** (level - 1), 1 / (level * (level + 1))


def _gradient_gap(run: Run, terms: SplitTerms, radius: float, constants: Constants) -> GapBound:
    if constants.smoothness is None or constants.exponent is None:
        return GapBound(None, reason=_NOT_SMOOTH)
    gap = gradient_gap_bound(
        terms,
        parameters=_parameter_count(run),
        radius=radius,
        smoothness=constants.smoothness,
        exponent=constants.exponent,
        # The exact maximum would take a backward pass for each node and class.
        initial_gradient=model_constants(run.data, run.initial_model).lipschitz,
    )
    trivial = 2 * constants.lipschitz
    return GapBound(min(gap, trivial), trivial)


def _largest_initial_loss(run: Run) -> float:
    """The maximum over nodes and classes, so that no label is needed."""
    device = next(run.initial_model.parameters()).device
    with torch.no_grad():
        scores = run.initial_model(*run.data.tensors(device))
    return -float(scores.double().log_softmax(dim=1).min())


def _parameter_count(run: Run) -> int:
    return sum(block.numel() for block in run.model.parameters())
