"""Torch modules for every space. Importing this loads torch."""

import warnings

with warnings.catch_warnings():
    # geoopt still uses TorchScript, whose deprecation is nothing that our users can act on.
    warnings.filterwarnings("ignore", message=".*torch.jit.script")
    from hypembed.nn.modules import SpaceEmbedding

__all__ = ["SpaceEmbedding"]
