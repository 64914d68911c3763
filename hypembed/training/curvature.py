"""Learning the curvature of each curved factor."""

import numpy as np

from hypembed.geometry import Space
from hypembed.support.arrays import Floats, State
from hypembed.support.errors import InputError

_STEP, _DECAY = 0.02, 0.9
_MOST_LOG_CHANGE = np.log(100)


class ScaleLearner:
    """RMSProp on each factor's log scale, one step a stretch.

    The points keep their place in the unit model, so a factor's radius grows with its scale.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._curved = np.array([factor.curvature != 0 for factor in space.factors])
        if not self._curved.any():
            raise InputError(f"{space} has no curvature to learn: use a space with H or S")
        self._logs, self._squares = np.zeros((2, len(space.factors)))

    def update(self, slopes: Floats, pace: float) -> Space:
        """Step against these slopes in the log scales, at a `pace` from 0 to 1."""
        self._squares = np.maximum(_DECAY * self._squares + (1 - _DECAY) * slopes**2, slopes**2 / 4)
        steps = _STEP * pace * slopes / np.sqrt(self._squares + np.finfo(float).tiny)
        self._logs = np.clip(self._logs - self._curved * steps, -_MOST_LOG_CHANGE, _MOST_LOG_CHANGE)
        return self.space()

    def space(self) -> Space:
        ratios = zip(self._space.factors, np.exp(self._logs).tolist(), strict=True)
        return self._space.with_factors([factor.stretched(ratio) for factor, ratio in ratios])

    def state(self) -> State:
        return {"log_scales": self._logs, "scale_squares": self._squares}

    def restore(self, state: State) -> None:
        self._logs, self._squares = state["log_scales"], state["scale_squares"]
