"""What `fit` asks of an engine."""

from typing import NamedTuple, Protocol

from hypembed.geometry import Space
from hypembed.problem.tables import PathPool, Sample
from hypembed.support.arrays import Floats, Points, State


class Stretch(NamedTuple):
    """A part of a run. With a `sample`, its tuples come from that and not from the laws.

    `space` is the problem's, apart from any scales that are being learnt. The first `fixed`
    nodes do not move. Only an engine that can run on a GPU is given a `PathPool`. In a space with
    popularity, `popularity_rates` has a rate for each node.
    """

    tuples: int
    rate: float
    space: Space
    sample: Sample | PathPool | None = None
    fixed: int = 0
    popularity_rates: Floats | None = None


class Outcome(NamedTuple):
    """Means over a stretch's tuples: the loss, and its slope in each factor's log scale.

    SGD's noise keeps the points a little too far apart, which shrinking any scale would seem to
    mend, whatever the curvature. That false slope is half the inner product of the gradient and
    the step (Yaida, "Fluctuation-dissipation relations for stochastic gradient descent"), and is
    taken off.
    """

    loss: float
    scale_slopes: Floats


class Engine(Protocol):
    """Built from a problem, the chart of a start, a random generator and the training options."""

    def run(self, stretch: Stretch) -> Outcome: ...

    def chart(self) -> Points:
        """The current points and any popularity, in the space's chart."""

    def state(self) -> State:
        """Valid until the next `run`."""

    def restore(self, state: State) -> None: ...

    def close(self) -> None:
        """Give back its memory now. The engine cannot be used afterwards."""
