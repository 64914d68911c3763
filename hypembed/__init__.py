"""Flat or hyperbolic? Train, compare and bound graph embeddings.

The names in `__all__`, here and in `bounds`, `gnn`, `nn` and `trees`, are the public interface.
`__init__.pyi` lists them. Each is imported on first use, so that `import hypembed` loads neither
torch nor numba.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# `from hypembed import *` must not load the subpackages, since `gnn` needs an extra.
__all__ = [name for name in _names if name not in ("bounds", "gnn", "nn", "trees")]
