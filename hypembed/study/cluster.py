"""A sweep's runs on a Dask cluster."""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from hypembed.errors import InputError, warn
from hypembed.study.executors import Finished
from hypembed.study.runs import Call, Parcel, make_run

_SECONDS_TO_ANSWER = 5.0


class Cluster:
    """A client of the scheduler at `address`.

    The parcel is a task that every run depends on. Dask copies it to each worker once, makes it
    again if all its holders die, and frees it when the client leaves.
    """

    def __init__(self, parcel: Parcel, address: str) -> None:
        self._address = address
        self._client = _connect(address)
        self._content = parcel.content
        self._parcel: Any = None

    def run(self, calls: Sequence[Call]) -> Finished:
        from distributed import KilledWorker

        futures = self._client.map(make_run, calls, parcel=self._sent_parcel(), pure=False)
        running = dict(zip(futures, calls, strict=True))
        ended: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        try:
            while running:
                future = self._next(ended)
                call = running.pop(future)
                if future.cancelled():
                    raise self._gone()
                try:
                    content = future.result()
                except KilledWorker as error:
                    raise call.given_up(error.allowed_failures + 1) from None
                future.release()
                yield call, content
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def close(self) -> None:
        self._client.close()

    def _sent_parcel(self) -> Any:
        if self._parcel is None:
            with warnings.catch_warnings():
                # Dask would rather have large data scattered, which dies with its workers.
                warnings.filterwarnings("ignore", "Sending large graph")
                self._parcel = self._client.submit(Parcel, self._content, pure=False)
        return self._parcel

    def _next(self, ended: SimpleQueue[Any]) -> Any:
        """Wait for a run to end, and say so if there is no worker to end one."""
        told = False
        while True:
            try:
                return ended.get(timeout=_SECONDS_TO_ANSWER)
            except Empty:
                if self._client.status != "running":
                    raise self._gone() from None
                if not told and not self._client.nthreads():
                    told = True
                    warn(
                        "the cluster has no workers, so the sweep is waiting: "
                        f"start some with dask worker {self._address}"
                    )

    def _gone(self) -> InputError:
        return InputError(
            f"the Dask scheduler at {self._address} stopped, or cancelled the runs: "
            "start it again and repeat the sweep, which resumes if it has a store"
        )


def _connect(address: str) -> Any:
    if not isinstance(address, str) or not address.strip():
        raise InputError(
            "cluster must be a Dask scheduler's address, such as tcp://127.0.0.1:8786, "
            f"not {address!r}"
        )
    if find_spec("distributed") is None:
        raise InputError('a cluster needs Dask: run pip install ".[cluster]" in the checkout')
    from distributed import Client

    try:
        return Client(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error}): "
            "give the address that dask scheduler printed, such as tcp://127.0.0.1:8786"
        ) from None
