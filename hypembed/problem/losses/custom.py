"""Users' own losses: as a function, and as what a model remembers of one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hypembed.problem.losses.loss import Unbounded
from hypembed.support.arrays import Array
from hypembed.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class CustomLoss(Unbounded):
    """A user's function of two torch tensors, which gives the loss of each tuple."""

    function: Callable[[Array, Array], Array]
    squared: bool = False

    def value(self, positive: Array, negatives: Array) -> Array:
        if isinstance(positive, np.ndarray):
            import torch

            return self.value(torch.tensor(positive), torch.tensor(negatives)).detach().numpy()
        values = self.function(positive, negatives)
        if getattr(values, "shape", None) != positive.shape:
            raise InputError(
                "a loss function takes tensors of shapes (M,) and (M, K) and must return one "
                "of shape (M,): one loss for each tuple, not their sum or mean"
            )
        return values

    def settings(self) -> dict[str, Any]:
        return {"loss": self.name, "squared": self.squared}


@dataclass(frozen=True, kw_only=True)
class ForgottenLoss(Unbounded):
    """Stands in a model's record for a user's loss, since a model holds no code."""

    recorded: dict[str, Any]

    def value(self, positive: Array, negatives: Array) -> Array:
        raise InputError("the model was trained on a loss of your own: pass it, or name another")

    def settings(self) -> dict[str, Any]:
        return self.recorded
