"""What a comparison trains on, and what it scores."""

from dataclasses import dataclass

from hypembed.errors import check_choice
from hypembed.evaluation.ranking import Ranking, evaluate
from hypembed.graphs import Graph
from hypembed.graphs.splits import split_edges, split_sizes
from hypembed.problem import Problem, ProblemOptions
from hypembed.spaces import Space
from hypembed.training.fitting import fit

PROTOCOLS = ("links", "reconstruction")

# With fewer test edges than this, one lucky edge moves MAP by more than 0.05.
_LEAST_HELD_OUT = 20
_MOST_QUERIES = 5_000


@dataclass(frozen=True)
class Trial:
    """One seed's data, which every space shares. Without `test`, training edges are scored."""

    seed: int
    train: Graph
    test: Graph | None

    def run(self, space: Space, epochs: int, options: ProblemOptions) -> tuple[Ranking, float]:
        """Train and score on one thread. Also returns the seconds that training took."""
        problem = Problem(self.train, space, **options)
        model = fit(problem, seed=self.seed, epochs=epochs, threads=1, progress=False)
        ranking = evaluate(
            model,
            self.train if self.test is None else self.test,
            train=None if self.test is None else self.train,
            queries=_MOST_QUERIES,
            seed=self.seed,
            threads=1,
            progress=False,
        )
        return ranking, model.settings["seconds"]


def make_trial(graph: Graph, protocol: str, held_out: float, seed: int) -> Trial:
    if protocol == "reconstruction":
        return Trial(seed, graph, None)
    split = split_edges(graph, held_out, seed=seed)
    return Trial(seed, split.train, split.test)


def choose_protocol(graph: Graph, asked: str | None, held_out: float) -> tuple[str, str]:
    """The protocol, and a clause that says what it scores and why."""
    requested, possible = split_sizes(graph, held_out)
    count = min(requested, possible)
    links = f"{count:,} edges are held out for each seed, and ranked"
    reconstruction = "the training edges are ranked"
    if asked is not None:
        protocol = check_choice("protocol", asked, PROTOCOLS)
        return protocol, links if protocol == "links" else reconstruction
    if not possible:
        return "reconstruction", f"{reconstruction}, as holding out any edge would cut the graph"
    if possible < requested or count < _LEAST_HELD_OUT:
        return "reconstruction", f"{reconstruction}, as too few ({count:,}) would be held out"
    return "links", links
