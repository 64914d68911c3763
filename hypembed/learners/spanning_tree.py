"""`learn_tree` as a learner."""

from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.trees.learner import learn_from_counts


class SpanningTreeLearner(Learner):
    """Keeps the spanning tree that was seen most often, and builds it in the hyperbolic plane."""

    label, title, dimension = "tree", "a spanning tree in the hyperbolic plane", 2

    def learn(self, data: TrainingData) -> Scorer:
        seen = data.task.observed(data.sample) if data.direct is None else data.direct
        return learn_from_counts(seen)
