"""Packets that no well-behaved client sends get the reference's answer."""

import socket
import struct
from contextlib import suppress

import pytest
from wire import TRANSPORTS, Wire, frame, query_packet

LARGEST_FRAME = 0xFFFFFF
ALLOWED = 20 << 20
LOOKUP = "SELECT v FROM t WHERE id = ? AND name = ?"
TEXT = query_packet("SELECT v FROM t WHERE id = 1 AND name = 'one'")


def execute(statement_id=1, flags=0, nulls=0, types=b"\x01\x08\x00\xfd\x00", name=b"\x03one"):
    head = struct.pack("<BIBIB", 0x17, statement_id, flags, 1, nulls)
    return head + types + struct.pack("<q", 1) + name


def padded_query(size):
    """A command of this many bytes, in as many frames as it takes."""
    payload = TEXT[4:].ljust(size)
    starts = range(0, size + 1, LARGEST_FRAME)
    return b"".join(frame(payload[at : at + LARGEST_FRAME], n) for n, at in enumerate(starts))


EXECUTE = frame(execute())
# Each is followed by the two usual lookups, and then by the end of the stream.
STREAMS = {
    "pipelined": lambda: (TEXT + EXECUTE) * 50,
    "empty": lambda: frame(b""),
    "unknown-command": lambda: frame(b"\x63") + frame(b"\xff"),
    "empty-query": lambda: query_packet(""),
    "out-of-order": lambda: frame(execute(), sequence=3),
    "longer-than-declared": lambda: frame(execute()[:-2]) + b"ne",
    "shorter-than-declared": lambda: TEXT[:-3],
    "never-finished": lambda: frame(bytes(9000))[:10],
    "unknown-statement": lambda: frame(execute(statement_id=2)),
    "closed-statement": lambda: frame(b"\x19\x01\0\0\0"),
    "execute-cut-at-every-byte": lambda: b"".join(
        frame(execute()[:size]) + EXECUTE for size in range(1, len(execute()))
    ),
    "execute-with-more": lambda: frame(execute() + b"more"),
    "types-left-out": lambda: frame(execute(types=b"\0")),
    "every-type": lambda: b"".join(
        frame(execute(types=bytes([1, kind, 0, 0xFD, 0]))) + EXECUTE
        for kind in [*range(21), *range(242, 256)]
    ),
    "null-with-a-value": lambda: frame(execute(nulls=1)) + frame(execute(nulls=0xFC)),
    "unknown-flags": lambda: frame(execute(flags=0xF6)),
    "string-past-the-end": lambda: frame(execute(name=b"\xfc\xff\xffone")),
    "long-data-for-no-parameter": lambda: frame(b"\x18\x01\0\0\0\x09\0one"),
    "long-data-for-a-number": lambda: frame(b"\x18\x01\0\0\0\0\0one"),
    "fetch-without-cursor": lambda: frame(b"\x1c\x01\0\0\0\x01\0\0\0"),
    "exactly-one-frame": lambda: padded_query(LARGEST_FRAME),
    "largest-allowed": lambda: padded_query(ALLOWED - 1),
    "too-large": lambda: padded_query(ALLOWED + 1),
}


@pytest.fixture(scope="module")
def servers(server, reference):
    for each in (server, reference):
        with Wire(each) as admin:
            admin.run(
                f"SET GLOBAL max_allowed_packet = {ALLOWED}",
                "CREATE DATABASE d",
                "CREATE TABLE d.t (id INT, name VARCHAR(9), v TEXT, PRIMARY KEY (id, name))",
                "INSERT INTO d.t VALUES (1, 'one', 'found')",
            )
    return server, reference


def answers(server, transport, pieces):
    with Wire(server, transport, database="d") as session:
        assert session.prepare(LOOKUP) == 1
        for packet in [TEXT, EXECUTE] * 4:  # By now the shortcuts know both.
            session.send(packet)
            assert b"found" in session.response()[-2]
        with suppress(OSError):  # The server may hang up first.
            for piece in pieces:
                session.send(piece)
            # The TLS socket's own method would stop decrypting.
            socket.socket.shutdown(session.socket, socket.SHUT_WR)
        packets = []
        try:
            while True:
                packet = session.packet()
                packets.append((packet.sequence, packet))
        except TimeoutError:
            raise
        except OSError:
            return packets


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("name", STREAMS)
def test_stream_gets_the_same_answer(servers, name, transport):
    stream = STREAMS[name]() + TEXT + EXECUTE
    ours, theirs = (answers(each, transport, [stream]) for each in servers)
    assert ours == theirs


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_commands_sent_byte_by_byte_get_the_answer_to_whole_ones(servers, transport):
    stream = (TEXT + EXECUTE) * 3
    ours = answers(servers[0], transport, [bytes([byte]) for byte in stream])
    assert ours == answers(servers[1], transport, [stream])
    assert sum(b"found" in packet for _, packet in ours) == 6
