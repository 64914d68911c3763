"""Learning from a fixed sample: the training recipe, and a model's risk and training loss.

Each problem here has a separable loss of squared distance, one negative, and a fixed sample size.
"""

import math
import sys
import warnings

import cloudpickle

import hypembed as he
from hypembed.evaluation.risk import total_loss
from hypembed.problem.losses import Hinge

# A cluster's workers have hypembed, but not this folder.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

# The ramp has no slope at a small start, so the hinge goes first. That of plain distance is the
# better one under noise, since a far pair that is wrongly drawn as a positive pulls no harder.
FIRST_RATES = {"squared": (0.03, 0.1), "plain": (0.1, 0.3, 1.0)}
FINISHING_RATES = (0.01, 0.03)


def train(problem, starts, seed, epochs):
    """Every model that is tried on one sample, in order of training loss.

    Each hinge is trained at each of its rates from each start, and the best is finished on the
    problem's own loss. Nothing but the sample, which the seed fixes, enters the choice.
    """
    law, threshold = problem.law, problem.loss.threshold
    sampling = {"law": law.name, "noise": law.noise, "negatives": 1, "samples": problem.samples}

    def fit(loss, rate, start):
        posed = he.Problem(problem.graph, problem.space, loss=loss, **sampling)
        with warnings.catch_warnings():
            # A rate that fails is expected in a grid, and loses to the others.
            warnings.simplefilter("ignore", he.HypembedWarning)
            model = he.fit(posed, init=start, rate=rate, epochs=epochs, seed=seed, progress=False)
        return training_loss(model, model.sample, problem), model

    hinges = {
        "squared": Hinge(threshold=threshold),
        "plain": Hinge(threshold=math.sqrt(threshold), squared=False),
    }
    tried = [
        fit(hinges[kind], rate, init)
        for init in starts
        for kind in hinges
        for rate in FIRST_RATES[kind]
    ]
    best = min(tried, key=lambda one: one[0])[1]
    tried += [fit(problem.loss, rate, best) for rate in FINISHING_RATES]
    return [model for _, model in sorted(tried, key=lambda one: one[0])]


def risk(model, problem):
    return he.expected_risk(model, problem, threads=1, progress=False)


def training_loss(model, sample, problem):
    return total_loss(model, problem.loss, sample) / len(sample)
