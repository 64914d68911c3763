"""How a run is cut into stretches, each at one learning rate."""

from collections.abc import Iterator

_WARM_UP, _DECAY = 0.1, 0.5


def stretches(positives: int, longest: int, least: int) -> Iterator[tuple[int, float]]:
    """Cut a run into at least `least` parts of at most `longest` positives, where it has enough.

    Yields each part's positives and its pace, the share of the peak rate. The pace rises over the
    first tenth of the run and falls to zero over the last half.
    """
    count = min(positives, max(least, -(-positives // longest)))
    for stretch in range(count):
        middle = (stretch + 0.5) / count
        size = (stretch + 1) * positives // count - stretch * positives // count
        yield size, min(middle / _WARM_UP, 1.0, (1 - middle) / _DECAY)
