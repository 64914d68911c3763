"""One GPU as numba sees it, and what is kept on it. Importing this loads numba's CUDA target."""

import warnings
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda

from hypembed.support.errors import InputError


class Card:
    """The GPU called "cuda" or "cuda:N". It owns its arrays, and frees them when it is closed.

    The driver frees memory only while the card's context is current, whereas numba tries whenever
    an array's last reference goes, which a traceback can put off until the process ends.

    Attributes:
        held: What has been uploaded, by name.
        close: Frees it all. It is also called when the card is no longer referred to.
    """

    def __init__(self, name: str) -> None:
        self._gpu = _checked_gpu(name)
        self.held: dict[str, Any] = {}
        self.close = weakref.finalize(self, _free, self._gpu, self.held)

    @contextmanager
    def current(self) -> Iterator[None]:
        """Make this the thread's card, and afterwards restore the one before, which torch reads."""
        with self._gpu, warnings.catch_warnings():
            # numba's hint that few blocks leave a card idle: a small graph needs a small batch.
            warnings.filterwarnings("ignore", message=".*Grid size")
            yield

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def upload(self, **values: Any) -> None:
        """Copy arrays, or nested named tuples of them, into `held`. Call it within `current`."""
        self.held.update({name: _uploaded(value) for name, value in values.items()})


def free_bytes(name: str) -> float:
    with _checked_gpu(name):
        return float(cuda.current_context().get_memory_info().free)


def _checked_gpu(name: str) -> Any:
    if not cuda.is_available():
        raise InputError(
            "the cuda engine finds no GPU: install an NVIDIA driver, or use the compiled engine"
        )
    number, count = name.partition(":")[2] or "0", len(cuda.gpus)
    if not number.isdecimal() or int(number) >= count:
        choices = ", ".join(f"cuda:{one}" for one in range(count))
        raise InputError(f"unknown device {name!r}: choose from {choices}")
    _check_abilities(gpu := cuda.gpus[int(number)], name)
    return gpu


def _check_abilities(gpu: Any, name: str) -> None:
    from numba.cuda.cudadrv.nvrtc import get_supported_ccs

    (major, minor), least = gpu.compute_capability, min(get_supported_ccs())
    if (major, minor) < least:
        raise InputError(
            f"{name} has compute capability {major}.{minor}, and the installed CUDA compiler needs "
            f'{least[0]}.{least[1]} or more: pass `engine="torch"` to train on this card'
        )
    if not gpu.COOPERATIVE_LAUNCH:
        raise InputError(
            f"{name} has no cooperative launch, which the cuda engine needs: "
            'pass `engine="torch"` to train on this card'
        )


def _uploaded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return cuda.to_device(np.require(value, requirements=["C", "W"]))
    return value._make(map(_uploaded, value)) if hasattr(value, "_make") else value


def _free(gpu: Any, held: dict[str, Any]) -> None:
    with gpu:
        for memory in {array.gpu_data for array in _arrays_in(tuple(held.values()))}:
            memory.free()
        held.clear()
        # numba only queues what is to be freed, and lets up to ten arrays wait.
        cuda.current_context().memory_manager.deallocations.clear()


def _arrays_in(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [array for part in value for array in _arrays_in(part)]
    return [value] if hasattr(value, "gpu_data") else []
