"""Connections on a busy CPU yield to each other, and others hardly try to."""

import os
import time

from sysbench_load import fill, sysbench
from wire import Wire, counter


def tries(server):
    return counter(server, "Power_take_turns_hits") + counter(server, "Power_take_turns_fallbacks")


def load(server):
    sysbench(server, "oltp_point_select", "run", "--threads=8", "--events=16000")


def test_connections_that_share_a_cpu_take_turns(start_server):
    server = start_server()
    fill(server)
    # New connections' threads inherit this.
    os.sched_setaffinity(server.pid, {max(os.sched_getaffinity(0))})
    load(server)
    assert counter(server, "Power_take_turns_hits") > 0

    server.sql("SET GLOBAL power_take_turns = OFF")
    before = tries(server)
    load(server)
    assert tries(server) == before


def test_a_client_that_pauses_is_tried_less_and_less(start_server):
    server = start_server()
    with Wire(server) as session:
        for _ in range(400):
            session.run("DO 1")
            time.sleep(0.003)
    assert 1 <= counter(server, "Power_take_turns_fallbacks") <= 4


def test_a_thread_pool_never_yields(start_server):
    server = start_server("--plugin-load=thread_pool.so")
    fill(server)
    load(server)
    assert tries(server) == 0
