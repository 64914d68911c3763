"""A sweep's runs on a Dask cluster."""

import asyncio
import logging
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from hypembed.support.errors import InputError, warn
from hypembed.sweeps.executors import Finished
from hypembed.sweeps.runs import Call, SharedData, make_run

_SECONDS_TO_ANSWER = 5.0


class Cluster:
    """A client of the scheduler at `address`.

    The shared data is a task that every run depends on. Dask copies it to each worker once, makes
    it again if all its holders die, and frees it when the client leaves.
    """

    def __init__(self, data: SharedData, address: str) -> None:
        self._address = address
        self._client = _connect(address)
        self._content = data.content
        self._data: Any = None

    def run(self, calls: Sequence[Call]) -> Finished:
        from distributed import KilledWorker

        futures = self._client.map(make_run, calls, data=self._sent_data(), pure=False)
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
        # A client that is closed while it looks for a lost scheduler logs a page of tracebacks.
        log = logging.getLogger("distributed.client")
        before, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = before

    def _sent_data(self) -> Any:
        if self._data is None:
            with warnings.catch_warnings():
                # Dask advises scattering large data, but that is lost if its workers die.
                warnings.filterwarnings("ignore", "Sending large graph")
                self._data = self._client.submit(SharedData, self._content, pure=False)
        return self._data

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
        # On a thread of its own, since a notebook's thread is already running an event loop.
        with ThreadPoolExecutor(1) as thread:
            kind = thread.submit(asyncio.run, _kind_of_server(address)).result()
        if kind == "Scheduler":
            return Client(address, set_as_default=False)
        cause = f"that is a Dask {kind}"
    except TimeoutError:
        cause = f"no answer in {_SECONDS_TO_ANSWER:g} seconds"
    # Dask passes on whatever its address parser, sockets and decoder raise.
    except Exception as error:
        cause = str(error)
    raise InputError(
        f"cannot reach a Dask scheduler at {address} ({cause}): "
        "give the address that dask scheduler printed, such as tcp://127.0.0.1:8786"
    )


async def _kind_of_server(address: str) -> str:
    """Ask before connecting: a client waits without end at a port that is open but not Dask's."""
    from distributed import Security, rpc

    credentials = Security().get_connection_args("client")
    async with (
        asyncio.timeout(_SECONDS_TO_ANSWER),
        rpc(address, connection_args=credentials) as server,
    ):
        return str((await server.identity())["type"])
