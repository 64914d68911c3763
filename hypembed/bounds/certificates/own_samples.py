"""A certificate from tuples that the user observed, whose law nobody knows."""

import math

from hypembed.bounds.certificates.overlap import repeats_training
from hypembed.bounds.certificates.risk import RiskCertificate, certificate_from, loss_extremes
from hypembed.bounds.refusals import check_has_labels
from hypembed.evaluation.risk import total_loss
from hypembed.models.embedding import Embedding
from hypembed.models.provenance import objective_of
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import LossLike
from hypembed.problem.problem import SuppliedSample, sample_rows
from hypembed.support.errors import InputError, check_count, check_fraction


def certify_sample(
    model: Scorer,
    sample: SuppliedSample,
    *,
    independent: bool = False,
    loss: LossLike | None = None,
    threshold: float | None = None,
    delta: float = 0.05,
    candidates: int = 1,
) -> RiskCertificate:
    """Bound a model's expected loss on new tuples from the source that `sample` came from.

    It needs no graph and no law. It does need the tuples to be independent draws from one source,
    which the data cannot show, so you must say so.

    Args:
        model: Any model with a range of scores, however it was trained.
        sample: Tuples that had no part in training or tuning: each a positive pair of names and
            then its negative pairs. Or a file with one tuple's names a row.
        independent: Your word that the tuples are independent draws, of each other and of the
            model. The rows of an edge list are not, and nor are many clicks by one visitor.
        loss: What to score by. By default, the model's own.
        threshold: θ of that loss. By default, the model's own.
        delta: The chance, over those tuples, that the bound may fail.
        candidates: How many models or losses were compared on them, if this is the best.
    """
    delta, candidates = check_fraction("delta", delta), check_count("candidates", candidates)
    objective = objective_of(model, loss=loss, threshold=threshold)
    check_has_labels(objective.law)
    if independent is not True:
        raise InputError(
            "the bound holds only if the tuples are independent draws that had no part in making "
            "the model, and that cannot be checked: if they are, say so with `independent=True`. "
            "For a split edge list, use `certify_links`"
        )
    rows = sample_rows(sample, model.names)
    trained = model.sample if isinstance(model, Embedding) else None
    if trained is not None and repeats_training(rows, trained):
        raise InputError(
            "more of these tuples than chance explains are ones that the model was trained on: "
            "give held-out ones"
        )
    count, negatives = len(rows), rows.shape[1] - 1
    return certificate_from(
        model,
        objective.loss,
        negatives,
        kind="sample",
        mean=total_loss(model, objective.loss, rows) / count,
        count=count,
        extremes=loss_extremes(
            model.seen_by(objective.loss).score_range, objective.loss, negatives
        ),
        delta=delta,
        cost=math.log(candidates) - math.log(delta),
        law_in_words=f"negatives {negatives}",
    )
