"""How a run is cut into stretches, each at one learning rate."""

from collections.abc import Iterator

_LEAST_STRETCHES = 100
# About a tenth of a second's work, so that the bar moves and Ctrl-C is heard.
_COORDINATES_A_STRETCH = 50_000_000
_WARM_UP, _DECAY = 0.1, 0.5


def stretches(
    positives: int, coordinates_each: int, peak_rate: float
) -> Iterator[tuple[int, float]]:
    """Yield each stretch's number of positives and its rate.

    The rate rises over the first tenth of the run and falls to zero over the last half.
    """
    count = min(
        positives, max(_LEAST_STRETCHES, positives * coordinates_each // _COORDINATES_A_STRETCH)
    )
    for stretch in range(count):
        middle = (stretch + 0.5) / count
        size = (stretch + 1) * positives // count - stretch * positives // count
        yield size, peak_rate * min(middle / _WARM_UP, 1.0, (1 - middle) / _DECAY)
