"""Whether hyperbolic space beats flat space on any graph, and from how many samples."""

from typing import Unpack

import numpy as np

from hypembed.bounds.crossing import NOISY_RAMP, crossover_setting, find_crossover
from hypembed.bounds.setting import common_radius, make_setting
from hypembed.deciding.results import Contest, Effort
from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.models.placement import Placement
from hypembed.readers import GraphLike, as_graph
from hypembed.support.options import spelt_out


@spelt_out
def crossover(
    graph: GraphLike,
    space: SpaceLike | None = None,
    *,
    against: SpaceLike | None = None,
    noise: float | None = None,
    delta: float = 0.05,
    radius: Radius | None = None,
    threshold: float | None = None,
    witness: Placement | None = None,
    **effort: Unpack[Effort],
) -> Contest:
    """Whether `space` has less ramp risk than flat space, and from how many samples.

    If a floor and a witness prove it, as on a tree with hubs, nothing is trained. Otherwise both
    sides are trained on the graph, on the hinge and at one radius.

    Args:
        graph: Any graph. It is sampled by the noisy law with one negative.
        space: By default the witness's, or the hyperbolic space of the flat one's dimension.
        against: The flat space: E2.
        noise: How likely a pair is under the wrong label, relative to the right one: 0.
        delta: The chance, over the sample, that what is proved may fail.
        radius: By default the least that holds the witness, or for training the lesser default.
        threshold: θ. By default one that suits the witness, or for training 4.
        witness: A model of the graph whose risk is below the flat floor. A tree needs none.
        seeds, epochs, seed, threads, progress: As for `choose_space`.
    """
    graph = as_graph(graph)
    setting = crossover_setting(graph, space, against, noise, radius, threshold, witness)
    proof = find_crossover(setting, against, delta)
    flat = Space("E2" if against is None else against)
    if proof.best is not None:
        return Contest(
            **vars(proof),
            answer=(proof.guarantee,),
            against=str(flat),
            winner=str(setting.space),
            beats="every flat embedding",
            proved=None,
            measured_levels={},
        )
    from hypembed.deciding.trained import decide_by_training

    # A ball that was fitted to a witness may be far too small to train in.
    own = Space(str(setting.space) if space is None else space)
    shared = common_radius([own, flat]) if radius is None else radius
    options = NOISY_RAMP | {"noise": noise, "threshold": threshold, "radius": radius}
    trained = make_setting(graph, Space(own, shared), None, options)
    flat = Space(flat, trained.radius if shared is None else float(np.max(shared)))
    return decide_by_training(proof, trained, flat, effort)
