"""Building `stand_in.c`, a CUDA driver that runs no kernel, and starting processes against it."""

import ctypes
import os
import subprocess
from pathlib import Path

LIBRARY = "libcuda.so.1"


def build(folder):
    """Compile the driver into `folder`. Returns the variables that make a new process load it."""
    library, source = Path(folder, LIBRARY), Path(__file__).with_suffix(".c")
    flags = ["-shared", "-fPIC", "-O1", f"-Wl,-soname,{LIBRARY}"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, "-o", library, source], check=True)
    # numba looks for this name first, and on a machine with a card would find the real one.
    library.with_suffix("").symlink_to(library)
    earlier = os.environ.get("LD_LIBRARY_PATH")
    return {"LD_LIBRARY_PATH": f"{folder}:{earlier}" if earlier else str(folder)}


def counter(name):
    """One of the driver's variables, in such a process. Read or set its `value`."""
    return ctypes.c_longlong.in_dll(ctypes.CDLL(LIBRARY), name)
