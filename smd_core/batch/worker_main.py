"""A worker process: it reads the run's task and then jobs, and answers each."""

import os
import pickle
import signal
import sys
import warnings
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    # A plugin, or a program that it starts, must not print among the answers or read the orders.
    given, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    orders: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_read, args=(given, orders), daemon=True).start()

    def answer(message: object) -> None:
        try:
            answers.write(pickle.dumps(message))
            answers.flush()
        except OSError:  # the parent has gone
            os._exit(0)

    from smd_core.errors import SmdError

    try:
        with warnings.catch_warnings(action="ignore"):  # the parent has seen these
            task = pickle.loads(orders.get())
        with warnings.catch_warnings(record=True) as caught:
            while True:
                outcome = task.perform(pickle.loads(orders.get()), answer)
                notes = (*outcome.notes, *(str(warning.message) for warning in caught))
                caught.clear()
                sys.stdout.flush()
                answer(outcome._replace(notes=notes))
    except SmdError as error:
        answer(error)
    except Exception as error:
        answer(SmdError(f"a worker could not start: {type(error).__name__}: {error}"))
    os._exit(1)


def _read(given: BinaryIO, orders: SimpleQueue[bytes]) -> None:
    try:
        while True:
            orders.put(pickle.load(given))
    finally:
        os._exit(0)  # even in mid-job: the ledger is safe against that


if __name__ == "__main__":
    main()
