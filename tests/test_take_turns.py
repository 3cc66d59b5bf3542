"""Connections on a busy CPU yield to each other, and others hardly try to."""

import os
import time
from contextlib import ExitStack

import pytest
from sbtest_load import fill, run
from wire import Wire, counter


def tries(server):
    return counter(server, "Power_take_turns_hits") + counter(server, "Power_take_turns_fallbacks")


def load(server):
    run(server, "point_select", connections=8, events=16000)


@pytest.fixture
def server(start_server):
    server = start_server("--thread-cache-size=0")
    # New connections' threads inherit this.
    os.sched_setaffinity(server.pid, {max(os.sched_getaffinity(0))})
    return server


def test_connections_that_share_a_cpu_take_turns(server):
    fill(server)
    load(server)
    assert counter(server, "Power_take_turns_hits") > 0

    server.sql("SET GLOBAL power_take_turns = OFF")
    before = tries(server)
    load(server)
    assert tries(server) == before


def test_a_client_that_pauses_is_seldom_yielded_for(server):
    with Wire(server) as session:
        for _ in range(400):
            session.run("DO 1")
            time.sleep(0.0005)
    assert 1 <= counter(server, "Power_take_turns_fallbacks") <= 250


def test_a_thread_pool_never_yields(start_server):
    server = start_server("--plugin-load=thread_pool.so")
    fill(server)
    load(server)
    assert tries(server) == 0


def test_many_connections_on_a_cpu_do_not_yield(server):
    with ExitStack() as stack:
        sessions = [stack.enter_context(Wire(server)) for _ in range(40)]
        for session in sessions:
            session.run("DO 1")
        before = tries(server)
        for _ in range(20):
            for session in sessions:
                session.run("DO 1")
        assert tries(server) - before < 10
