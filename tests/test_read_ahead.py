"""Commands are read with one system call, and the connection behaves as it does on stock."""

import signal
import subprocess
import time
from contextlib import ExitStack

import pytest
from conftest import IS_EMULATED
from wire import TRANSPORTS, Wire, counter, error_code, frame, query_packet, wait_until

COM_QUIT = frame(b"\x01")
ER_CLIENT_INTERACTION_TIMEOUT = 4031
LONGER_THAN_RECV_BLOCKS = 0.8


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture(scope="module")
def pool_server(start_module_server):
    return start_module_server("--plugin-load=thread_pool.so")


@pytest.fixture
def sleeping_server(server):
    """Under strace a command is always there after a yield, as on a busy CPU."""
    server.sql("SET GLOBAL power_take_turns = OFF")
    yield server
    server.sql("SET GLOBAL power_take_turns = ON")


@pytest.fixture(params=["server", "pool_server"])
def either_server(request):
    return request.getfixturevalue(request.param)


def row(packets):
    return packets[-2][1:].decode()


def is_listed(server, session, condition="TRUE"):
    return server.sql(
        f"SELECT 1 FROM performance_schema.processlist WHERE id = {session.id} AND {condition}"
    )


def assert_closed(session):
    with pytest.raises((ConnectionError, OSError)) as caught:
        session.packet()
    assert not isinstance(caught.value, TimeoutError)


def test_query_costs_two_system_calls(sleeping_server, transport, tmp_path):
    server = sleeping_server
    with Wire(server, transport) as session:
        session.run("DO 1")
        [(thread,)] = server.sql(
            "SELECT thread_os_id FROM performance_schema.threads "
            f"WHERE processlist_id = {session.id}"
        )
        trace = tmp_path / "trace"
        with subprocess.Popen(
            ["strace", "-o", trace, "-p", str(thread)], stderr=subprocess.PIPE
        ) as strace:
            assert b"attached" in strace.stderr.readline()
            session.run(*["SELECT 1"] * 500)
            strace.send_signal(signal.SIGINT)
    calls = [line.partition("(")[0] for line in trace.read_text().splitlines()]
    if IS_EMULATED:  # A kernel answers this one without a system call, and QEMU does not.
        calls = [call for call in calls if call != "getcpu"]
    assert 999 <= len(calls) <= 1050


@pytest.mark.parametrize("cut", [1, 4, 7])
@pytest.mark.parametrize("pause", [0.02, LONGER_THAN_RECV_BLOCKS])
def test_split_packet(server, transport, cut, pause):
    packet = query_packet("SELECT 'whole'")
    with Wire(server, transport) as session:
        session.send(packet[:cut])
        time.sleep(pause)
        session.send(packet[cut:])
        assert row(session.response()) == "whole"


def test_pipelined_commands_of_every_size_are_answered_in_order(either_server, transport):
    sizes = [0, 1, 2000, *range(4060, 4100), 0, 0, 20000, 3]
    with Wire(either_server, transport) as session:
        session.send(b"".join(query_packet(f"SELECT LENGTH('{'x' * n}') n") for n in sizes))
        assert [int(row(session.response())) for _ in sizes] == sizes


def test_pool_answers_commands_that_only_the_buffer_holds(pool_server, transport):
    with Wire(pool_server, transport) as session:
        before = counter(pool_server, "Power_read_ahead_hits")
        for _ in range(20):
            session.send(query_packet("SELECT 'a'") + query_packet("SELECT 'b'"))
            assert [row(session.response()) for _ in range(2)] == ["a", "b"]
        assert counter(pool_server, "Power_read_ahead_hits") >= before + 40


@pytest.mark.parametrize("pause", [0, LONGER_THAN_RECV_BLOCKS], ids=["in-recv", "in-ppoll"])
def test_kill_ends_an_idle_connection_and_kill_query_does_not(either_server, transport, pause):
    with Wire(either_server, transport) as session, Wire(either_server) as killer:
        time.sleep(pause)
        killer.run(f"KILL QUERY {session.id}")
        assert row(session.query("SELECT 'alive'")) == "alive"
        time.sleep(pause)
        killer.run(f"KILL {session.id}")
        assert_closed(session)
        wait_until(lambda: not is_listed(either_server, session))


def test_killed_connection_never_reads_from_its_successor(server, transport):
    with Wire(server) as killer:
        for number in range(40):
            with Wire(server, transport) as victim:
                victim.send(query_packet("DO 1"))
                killer.run(f"KILL {victim.id}")
                with Wire(server, transport) as successor:
                    assert row(successor.query(f"SELECT {number}")) == str(number)


def test_shutdown_ends_waiting_connections(start_server):
    server = start_server()
    with ExitStack() as stack:
        sessions = [stack.enter_context(Wire(server, transport)) for transport in TRANSPORTS]
        time.sleep(LONGER_THAN_RECV_BLOCKS)
        sessions += [stack.enter_context(Wire(server, transport)) for transport in TRANSPORTS]
        assert server.stop() == 0
        for session in sessions:
            assert_closed(session)


def test_wait_timeout_is_kept(server, transport):
    with Wire(server, transport) as session:
        started = time.monotonic()
        session.run("SET wait_timeout = 1")
        assert error_code([session.packet()]) == ER_CLIENT_INTERACTION_TIMEOUT
        assert time.monotonic() - started >= 1
        assert_closed(session)


def test_infinite_timeouts_outlast_recv(server, transport):
    with Wire(server, transport) as session:
        session.run("SET wait_timeout = 31536000, net_read_timeout = 31536000")
        time.sleep(LONGER_THAN_RECV_BLOCKS)
        assert row(session.query("SELECT 'alive'")) == "alive"


def test_packet_cut_short_times_out_as_on_reference(server, reference, transport):
    answers = []
    for each in (server, reference):
        with Wire(each, transport) as session:
            session.run("SET wait_timeout = 1")
            session.send(query_packet("SELECT 1")[:-2])
            answers.append(session.packet())
    assert answers[0] == answers[1]


def test_hanging_up_counts_as_aborted_and_quitting_does_not(server, transport):
    wait_until(lambda: counter(server, "Threads_connected") == 1)
    before = counter(server, "Aborted_clients")
    for goodbye in (COM_QUIT, b""):
        with Wire(server, transport) as session:
            session.run("DO 1")
            session.send(goodbye)
        wait_until(lambda s=session: not is_listed(server, s))
        assert counter(server, "Aborted_clients") == before + (not goodbye)


def test_wait_for_a_lock_sees_whether_the_client_has_more_to_say(server):
    """A statement gives up when its client has gone, but not while a command is still unread."""
    with Wire(server) as holder:
        holder.run("DO GET_LOCK('held', 0)")
        with Wire(server) as gone, Wire(server) as unread:
            gone.send(query_packet("DO GET_LOCK('held', 600)"))
            unread.send(query_packet("DO GET_LOCK('held', 600)") + COM_QUIT)
            wait_until(lambda: is_listed(server, unread, "state = 'User lock'"))
        wait_until(lambda: not is_listed(server, gone))
        time.sleep(1.5)  # The server looks once a second.
        assert is_listed(server, unread)


def test_local_file_is_read_after_its_command(start_server, tmp_path):
    server = start_server("--local-infile")
    data = tmp_path / "numbers"
    data.write_text("".join(f"{number}\n" for number in range(20000)))
    server.sql("CREATE DATABASE d")
    server.sql("CREATE TABLE d.t (n INT)")
    for login in TRANSPORTS.values():
        with server.connect(local_infile=True, **login) as connection:
            loaded = connection.cursor().execute(f"LOAD DATA LOCAL INFILE '{data}' INTO TABLE d.t")
            assert loaded == 20000


@pytest.mark.parametrize("algorithm", ["zlib", "zstd"])
@pytest.mark.parametrize("tls", ["DISABLED", "REQUIRED"])
def test_compression(server, basedir, algorithm, tls):
    text = "".join(map(str, range(20000)))
    command = [basedir / "bin/mysql", "--no-defaults", "-uroot", "-h127.0.0.1", f"-P{server.port}"]
    command += ["-N", f"--ssl-mode={tls}", f"--compression-algorithms={algorithm}"]
    script = f"SELECT 1; SELECT '{text}'; SHOW STATUS LIKE 'Compression_algorithm';"
    output = subprocess.run(command, input=script, text=True, capture_output=True, check=True)
    assert output.stdout.split() == ["1", text, "Compression_algorithm", algorithm]


def test_socket_instrumentation_counts_stock_bytes(start_server):
    server = start_server("--performance-schema-instrument=wait/io/socket/%=ON")
    with Wire(server) as session:
        received = (
            "SELECT sum_number_of_bytes_read FROM performance_schema.socket_summary_by_instance "
            "JOIN performance_schema.socket_instances USING (object_instance_begin) "
            f"WHERE thread_id = PS_THREAD_ID({session.id})"
        )
        [(before,)] = server.sql(received)
        session.run("DO 1")
        assert server.sql(received) == [(before + len(query_packet("DO 1")),)]
    assert counter(server, "Power_read_ahead_fallbacks") > 0


def test_switch_can_change_under_a_connection(server, transport):
    with Wire(server, transport) as session:
        statements = [
            "SET GLOBAL power_read_ahead = OFF",
            "DO 1",
            "SET GLOBAL power_read_ahead = ON",
        ]
        session.send(b"".join(map(query_packet, statements)))
        assert [error_code(session.response()) for _ in statements] == [None] * 3
        assert row(session.query("SELECT 'after'")) == "after"
