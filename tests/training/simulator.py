"""numba's CUDA simulator, extended to run all blocks of a launch at once and to find races.

Left alone it runs one block at a time. Here every access to device memory is also recorded, with
the barriers that its thread has passed. Two threads race if they touch one word with no barrier
between them, unless both read it or both add to it atomically. That does not depend on the order
in which the threads happened to run.
"""

import sys
import threading
import warnings
from collections import defaultdict
from itertools import combinations
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

# numba picks the simulator as it loads, so it needs a process of its own with these set.
VARIABLES = {"NUMBA_ENABLE_CUDASIM": "1", "NUMBA_DISABLE_JIT": "1"}
# How many blocks the card holds at once, and the (file, line) of a barrier that does nothing.
card = SimpleNamespace(resident_blocks=3, broken_barrier=None)


class RaceError(Exception):
    pass


class Access(NamedTuple):
    kind: str  # read, write or add
    block: int
    thread: int
    barriers: int  # how many of its block's barriers the thread had passed


class DeviceThread(threading.Thread):
    def __init__(self, launch, block, index):
        super().__init__(daemon=True)
        self.launch, self.adding, self.passed = launch, False, {"block": 0, "grid": 0}
        self.blockIdx, self.threadIdx = SimpleNamespace(x=block), SimpleNamespace(x=index)

    def run(self):
        try:
            self.launch.function(*self.launch.arguments)
        except Exception as error:
            self.launch.errors.append(error)
            for barrier in self.launch.barriers.values():
                barrier.abort()

    def wait(self, scope):
        """A barrier that some thread never reaches, which would hang a card, times out."""
        caller = sys._getframe(2)
        if (caller.f_code.co_filename, caller.f_lineno) != card.broken_barrier:
            self.launch.barriers[self.blockIdx.x if scope == "block" else scope].wait(timeout=120)
            self.passed[scope] += 1

    def record(self, kind, array, index):
        indices = index if isinstance(index, tuple) else (index,)
        offset = sum(int(one) * stride for one, stride in zip(indices, array.strides, strict=True))
        where = self.blockIdx.x, self.threadIdx.x, self.passed["block"]
        word = array.ctypes.data + offset, self.passed["grid"]
        self.launch.accesses[word].add(Access("add" if self.adding else kind, *where))


class Launch:
    """Takes the place of numba's `BlockManager`, and starts every block when asked for the last."""

    def __init__(self, function, grid, block, debug):
        self.function, self.blocks, self.threads = function, grid[0], block[0]

    def run(self, position, *arguments):
        if position[0] < self.blocks - 1:
            return
        assert self.blocks <= card.resident_blocks, "a card would refuse this many blocks"
        self.arguments, self.errors, self.shared = arguments, [], {}
        self.accesses = defaultdict(set)
        self.barriers = {block: threading.Barrier(self.threads) for block in range(self.blocks)}
        self.barriers["grid"] = threading.Barrier(self.blocks * self.threads)
        threads = [DeviceThread(self, *at) for at in np.ndindex(self.blocks, self.threads)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.check_for_races()
        if self.errors:
            raise self.errors[0]

    def check_for_races(self):
        # Threads compete for a node's word in `movers` on purpose, and any one write may last.
        batches = (one for one in self.arguments if hasattr(type(one), "movers"))
        movers = [batch.movers._ary for batch in batches]
        contested = {one.ctypes.data + at for one in movers for at in range(0, one.nbytes, 8)}
        for (address, _), accesses in self.accesses.items():
            kinds = {access.kind for access in accesses}
            if kinds in ({"read"}, {"add"}) or (kinds == {"write"} and address in contested):
                continue
            for first, second in combinations(accesses, 2):
                if _can_collide(first, second):
                    raise RaceError(f"{first} and {second}")


def _can_collide(first, second):
    if first.kind == second.kind != "write":
        return False
    if first.block != second.block:
        return True
    return first.thread != second.thread and first.barriers == second.barriers


def install():
    """Call this in the simulator's process, before any launch."""
    from numba.cuda.simulator import kernel, kernelapi
    from numba.cuda.simulator.cudadrv import devicearray, devices

    from hypembed.training.gpu import device

    device._check_abilities = lambda *_: None  # it plays no particular card
    kernel.BlockManager = Launch
    kernel.FakeOverload.max_cooperative_grid_blocks = lambda *_: card.resident_blocks
    kernelapi.FakeCUDAModule.syncthreads = lambda _: threading.current_thread().wait("block")
    kernelapi.GridGroup.sync = lambda _: threading.current_thread().wait("grid")
    devices.FakeCUDAContext.memory_manager = SimpleNamespace(deallocations=[])
    _record_accesses(devicearray.FakeCUDAArray, kernelapi.FakeCUDAAtomic)

    def shared_array(_, shape, dtype):
        thread, fresh = threading.current_thread(), np.full(shape, np.nan, dtype)
        key = thread.blockIdx.x, sys._getframe(1).f_code, sys._getframe(1).f_lineno
        return devicearray.FakeCUDAArray(thread.launch.shared.setdefault(key, fresh))

    kernelapi.FakeCUDAShared.array = shared_array
    warnings.filterwarnings("ignore", "overflow encountered in scalar")  # random bits wrap round


def _record_accesses(array_class, atomic_class):
    get, add = array_class.__getitem__, atomic_class.add

    def read(array, index):
        value, thread = get(array, index), threading.current_thread()
        is_word = not isinstance(value, array_class) and not isinstance(index, str)
        if is_word and isinstance(thread, DeviceThread):
            thread.record("read", array._ary, index)
        return value

    def write(array, index, value):
        threading.current_thread().record("write", array._ary, index)
        array._ary[index] = value

    def add_atomically(*arguments):
        thread = threading.current_thread()
        thread.adding = True
        add(*arguments)
        thread.adding = False

    array_class.__getitem__, array_class.__setitem__, atomic_class.add = read, write, add_atomically
