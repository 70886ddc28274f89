"""Connecting to the Dask cluster that `--scheduler` names, and using it as an `Executor`."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from wordmover._cli.terminal import note

_CONNECT_SECONDS = 10


@contextmanager
def executor_at(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        import distributed
    except ModuleNotFoundError as error:
        raise ImportError(
            f'--scheduler needs {error.name}. In your clone of wordmover, run: pip install ".[dask]"'
        ) from None
    # Dask logs a traceback for errors that it also raises, and those are reported below.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            note(f"Waiting for a worker to join {address}.")
        try:
            yield client.get_executor(pure=False)
        except (distributed.KilledWorker, CancelledError) as error:
            raise ConnectionError(f"The cluster at {address} could not finish the work: {error}") from None
