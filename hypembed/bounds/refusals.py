"""How a theorem declines a problem that its proof does not cover."""

from hypembed.geometry import Factor
from hypembed.geometry.factor import Gram
from hypembed.problem.laws import Law
from hypembed.support.errors import InputError
from hypembed.support.wording import format_up


class NotApplicableError(Exception):
    """A theorem's hypotheses fail. The message says which, and what would meet it."""


class SmallBallError(NotApplicableError):
    """There is a witness, or may be one, but not within this radius."""


def check_room(radius: float, host: Factor) -> None:
    """Refuse a ball that is smaller, by more than rounding, than a witness needs."""
    if radius > host.radius * (1 + 1e-12):
        raise SmallBallError(
            f"the witness needs a radius of {format_up(radius)} in {host}: raise the radius to that"
        )


def check_has_labels(law: Law) -> None:
    if not law.has_labels:
        raise InputError(
            "the distortion loss has no positive or negative pairs, so no bound or certificate "
            "covers it: choose another loss, or measure the distortion with evaluate"
        )


def gram_of(factor: Factor) -> Gram:
    """How the factor's score is read off the points' inner products, as every proof here needs."""
    if factor.gram is None or not factor.symmetric:
        raise InputError(
            f"no bound covers {type(factor).__name__}: the proofs need a symmetric score that "
            "is a function of the points' inner products. `certify_links` takes any model"
        )
    return factor.gram
