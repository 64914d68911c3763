import subprocess
import sys

import networkx as nx
import numpy as np
from scipy import stats

import hypembed as he
from hypembed.training.compiled_engine import CompiledEngine
from hypembed.training.engine import Sample, Stretch
from hypembed.training.options import resolve_training
from hypembed.training.torch_engine import TorchEngine

ENGINES = ["compiled", "torch"]
LOSSES = ["softmax", "logistic", "hinge", "margin", "ramp"]
LAWS = ["uniform", "degree", "noisy", "skipgram"]
AWKWARD_NAMES = ["007", "7", "NA", "null", "New York", "é", "=1+1", "<b>"]


def make_engine(name, problem, points, **options):
    training = resolve_training(problem, {"engine": name, "threads": 1, **options})
    kind = {"compiled": CompiledEngine, "torch": TorchEngine}[name]
    return kind(problem, problem.space.to_chart(points), np.random.default_rng(0), training)


def stretch_of(problem, tuples, rate, multipliers=None):
    """A stretch whose every draw is from the problem's supplied sample, if it has one."""
    sample = None if problem.supplied is None else Sample(problem.supplied, multipliers)
    return Stretch(tuples, rate, problem.space, sample)


def one_step(name, space, points, pairs, rate, options=None, **problem_options):
    """The points after one step on the tuple `pairs`, and that tuple's loss."""
    problem = he.Problem(nx.path_graph(len(points)), space, samples=[pairs], **problem_options)
    engine = make_engine(name, problem, points, **(options or {}))
    loss = engine.run(stretch_of(problem, 1, rate)).loss
    return problem.space.from_chart(engine.chart()), loss


def random_points(space, count, spread=1.0, seed=0):
    generator = np.random.default_rng(seed)
    return space.from_tangent(spread * generator.normal(size=(count, space.dimension)))


def edges_of(graph):
    """The set of ordered edges, by name."""
    pairs = zip(graph.heads, graph.tails, strict=True)
    return {(graph.names[head], graph.names[tail]) for head, tail in pairs}


def fit_of_counts(counts, probabilities):
    """The chi-squared p-value, or 0 if anything impossible was drawn."""
    possible = probabilities > 0
    if counts[~possible].any():
        return 0.0
    return stats.chisquare(counts[possible], counts.sum() * probabilities[possible]).pvalue


def python(code, **options):
    """Run code in a fresh interpreter and return what it prints."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
