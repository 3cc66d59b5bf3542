"""Runs several kinds of work at once against a server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from threading import Event

from wire import Wire


@contextmanager
def meanwhile(server, *steps, user="root", database="d"):
    """Repeats each step(session, random) on a connection of its own, until the block ends."""
    stop = Event()

    def repeat(seed, step):
        random = Random(seed)
        with Wire(server, user=user, database=database) as session:
            step(session, random)
            while not stop.is_set():
                step(session, random)

    with ThreadPoolExecutor(len(steps)) as pool:
        workers = [pool.submit(repeat, *each) for each in enumerate(steps)]
        try:
            yield
        finally:
            stop.set()
    server.check_alive()
    for worker in workers:
        worker.result()


@contextmanager
def stopped_at(server, session, point, statement):
    """Holds a statement at a DEBUG_SYNC point during the block. Yields a future of its answer."""
    session.run(f"SET debug_sync = '{point} SIGNAL stopped WAIT_FOR resume'")
    with ThreadPoolExecutor(1) as pool, Wire(server) as control:
        answer = pool.submit(session.query, statement)
        control.run("SET debug_sync = 'now WAIT_FOR stopped'")
        assert not answer.done(), f"{statement} did not reach {point}"
        try:
            yield answer
        finally:
            control.run("SET debug_sync = 'now SIGNAL resume'")
