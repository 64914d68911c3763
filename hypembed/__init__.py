"""Flat or hyperbolic? Train, compare and bound graph embeddings.

The names in `__all__`, and the submodules `nn` and `gnn`, are the public interface. Each is
imported on first use, so that `import hypembed` is instant and loads neither torch nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hypembed.errors import HypembedWarning, InputError
from hypembed.version import __version__

if TYPE_CHECKING:
    from hypembed.embedding import Embedding as Embedding
    from hypembed.evaluation.distortion import distortion as distortion
    from hypembed.evaluation.ranking import evaluate as evaluate
    from hypembed.exporting import export as export
    from hypembed.graphs import Graph as Graph
    from hypembed.graphs import read_graph as read_graph
    from hypembed.graphs.splits import split_edges as split_edges
    from hypembed.graphs.statistics import describe as describe
    from hypembed.problem import Problem as Problem
    from hypembed.spaces import Euclidean as Euclidean
    from hypembed.spaces import InnerProduct as InnerProduct
    from hypembed.spaces import Lorentz as Lorentz
    from hypembed.spaces import Space as Space
    from hypembed.spaces import Sphere as Sphere
    from hypembed.storage import load as load
    from hypembed.storage import save as save
    from hypembed.study.comparison import compare as compare
    from hypembed.training.fitting import fit as fit

_HOMES = {
    "Embedding": "embedding",
    "Euclidean": "spaces",
    "Graph": "graphs",
    "InnerProduct": "spaces",
    "Lorentz": "spaces",
    "Problem": "problem",
    "Space": "spaces",
    "Sphere": "spaces",
    "compare": "study.comparison",
    "describe": "graphs.statistics",
    "distortion": "evaluation.distortion",
    "evaluate": "evaluation.ranking",
    "export": "exporting",
    "fit": "training.fitting",
    "load": "storage",
    "read_graph": "graphs",
    "save": "storage",
    "split_edges": "graphs.splits",
}
_SUBMODULES = ("gnn", "nn")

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
