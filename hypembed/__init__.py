"""Flat or hyperbolic? Train, compare and bound graph embeddings.

The names in `__all__`, here and in `bounds`, `gnn`, `nn` and `trees`, are the public interface.
Each is imported on first use, so that `import hypembed` loads neither torch nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hypembed.errors import HypembedWarning, InputError
from hypembed.version import __version__

if TYPE_CHECKING:
    from hypembed.bounds import bound as bound
    from hypembed.bounds import certify as certify
    from hypembed.bounds import certify_links as certify_links
    from hypembed.bounds import crossover as crossover
    from hypembed.bounds import largest_radius as largest_radius
    from hypembed.bounds import sample_complexity as sample_complexity
    from hypembed.embedding import Embedding as Embedding
    from hypembed.evaluation.distortion import distortion as distortion
    from hypembed.evaluation.neighbors import nearest_neighbors as nearest_neighbors
    from hypembed.evaluation.ranking import evaluate as evaluate
    from hypembed.evaluation.risk import bayes_risk as bayes_risk
    from hypembed.evaluation.risk import expected_risk as expected_risk
    from hypembed.exporting import export as export
    from hypembed.graphs import Graph as Graph
    from hypembed.graphs import read_graph as read_graph
    from hypembed.graphs.splits import split_edges as split_edges
    from hypembed.graphs.statistics import describe as describe
    from hypembed.importing import import_vectors as import_vectors
    from hypembed.losses import Loss as Loss
    from hypembed.problem import Problem as Problem
    from hypembed.report.bounds import plot_bounds as plot_bounds
    from hypembed.report.gnn import plot_gaps as plot_gaps
    from hypembed.report.page import write_report as write_report
    from hypembed.report.plotting import plot as plot
    from hypembed.spaces import Euclidean as Euclidean
    from hypembed.spaces import InnerProduct as InnerProduct
    from hypembed.spaces import Lorentz as Lorentz
    from hypembed.spaces import Space as Space
    from hypembed.spaces import Sphere as Sphere
    from hypembed.storage import load as load
    from hypembed.storage import save as save
    from hypembed.study.comparison import compare as compare
    from hypembed.study.sweep import Sweep as Sweep
    from hypembed.training.extending import extend as extend
    from hypembed.training.fitting import fit as fit
    from hypembed.trees import TreeEmbedding as TreeEmbedding
    from hypembed.trees import embed_tree as embed_tree
    from hypembed.trees import learn_tree as learn_tree
    from hypembed.trees import score_tree as score_tree

_HOMES = {
    "Embedding": "embedding",
    "Euclidean": "spaces",
    "Graph": "graphs",
    "InnerProduct": "spaces",
    "Lorentz": "spaces",
    "Loss": "losses",
    "Problem": "problem",
    "Space": "spaces",
    "Sphere": "spaces",
    "Sweep": "study.sweep",
    "TreeEmbedding": "trees",
    "bayes_risk": "evaluation.risk",
    "bound": "bounds",
    "certify": "bounds",
    "certify_links": "bounds",
    "compare": "study.comparison",
    "crossover": "bounds",
    "describe": "graphs.statistics",
    "distortion": "evaluation.distortion",
    "embed_tree": "trees",
    "evaluate": "evaluation.ranking",
    "expected_risk": "evaluation.risk",
    "export": "exporting",
    "extend": "training.extending",
    "fit": "training.fitting",
    "import_vectors": "importing",
    "largest_radius": "bounds",
    "learn_tree": "trees",
    "load": "storage",
    "nearest_neighbors": "evaluation.neighbors",
    "plot": "report.plotting",
    "plot_bounds": "report.bounds",
    "plot_gaps": "report.gnn",
    "read_graph": "graphs",
    "sample_complexity": "bounds",
    "save": "storage",
    "score_tree": "trees",
    "split_edges": "graphs.splits",
    "write_report": "report.page",
}
_SUBMODULES = ("bounds", "gnn", "nn", "trees")

__all__ = ["HypembedWarning", "InputError", "__version__"]
__all__ += list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f"{__name__}.{name}")
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
