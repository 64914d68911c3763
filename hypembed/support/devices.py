"""Choosing a torch device. Importing this loads torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from hypembed.support.errors import InputError


def checked_device(name: str) -> torch.device:
    """The named device, if this machine has it and it computes in float64."""
    remedy = 'use the CPU (`device="cpu"`)'
    try:
        device = torch.device(name)
    except RuntimeError:
        raise InputError(f"unknown device {name!r}: write cpu, cuda or cuda:1, say") from None
    if device.type == "cuda" and not torch.cuda.is_available():
        raise InputError(f"torch finds no GPU: install a CUDA build and a driver, or {remedy}")
    try:
        # The meta device makes tensors, but holds no values to read back.
        torch.zeros(1, dtype=torch.float64, device=device).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"cannot compute in float64 on {name} ({cause}): {remedy}") from None
    return device


def free_bytes(name: str) -> float:
    """The memory that torch can still take on the GPU called "cuda" or "cuda:N"."""
    device = checked_device(name)
    # With no index, these three take the current card.
    spare = torch.cuda.memory_reserved(device.index) - torch.cuda.memory_allocated(device.index)
    return float(torch.cuda.mem_get_info(device.index)[0] + spare)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(generator: np.random.Generator, device: torch.device) -> Iterator[None]:
    """Torch's own draws follow from `generator` inside, and go on as they were afterwards."""
    seed = int(generator.integers(2**62))
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield
