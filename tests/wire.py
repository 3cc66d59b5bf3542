"""A client that shows the protocol's packets as they are, so that tests can compare every byte."""

import struct
import time
from typing import NamedTuple

from pymysql.constants import COMMAND, FIELD_TYPE

TRANSPORTS = {
    "socket": {},
    "tcp": {"host": "127.0.0.1"},
    "tls": {"host": "127.0.0.1", "ssl": {"check_hostname": False}},
}
OK, EOF, ERROR = 0x00, 0xFE, 0xFF
UNSIGNED = 0x8000


class Unsigned(NamedTuple):
    value: int


class Binary(NamedTuple):
    value: bytes


def frame(payload, sequence=0):
    return struct.pack("<I", len(payload) | sequence << 24) + payload


def query_packet(statement):
    text = statement if isinstance(statement, bytes) else statement.encode()
    return frame(bytes([COMMAND.COM_QUERY]) + text)


def error_code(packets):
    return struct.unpack_from("<H", packets[-1], 1)[0] if packets[-1][0] == ERROR else None


def encode_parameter(value):
    if value is None:
        return FIELD_TYPE.NULL, b""
    if isinstance(value, Unsigned):
        return FIELD_TYPE.LONGLONG | UNSIGNED, struct.pack("<Q", value.value)
    if isinstance(value, int):
        return FIELD_TYPE.LONGLONG, struct.pack("<q", value)
    if isinstance(value, float):
        return FIELD_TYPE.DOUBLE, struct.pack("<d", value)
    is_binary = isinstance(value, Binary)
    data = value.value if is_binary else value.encode()
    kind = FIELD_TYPE.BLOB if is_binary else FIELD_TYPE.VAR_STRING
    return kind, b"\xfc" + struct.pack("<H", len(data)) + data


class Wire:
    """PyMySQL logs in; after that the socket is used directly."""

    def __init__(self, server, transport="socket", **login):
        self.connection = server.connect(**TRANSPORTS[transport], **login)
        self.id = self.connection.thread_id()
        self.socket = self.connection._sock
        self.socket.settimeout(60)
        self._input = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Hangs up without saying goodbye."""
        self._input.close()
        self.connection._force_close()

    def send(self, data):
        self.socket.sendall(data)

    def packet(self):
        header = self._input.read(4)
        if len(header) < 4:
            raise ConnectionError("the server closed the connection")
        return self._input.read(int.from_bytes(header[:3], "little"))

    def _until_end(self):
        packets = [self.packet()]
        while packets[-1][0] != ERROR and not (packets[-1][0] == EOF and len(packets[-1]) < 9):
            packets.append(self.packet())
        return packets

    def response(self):
        packets = [self.packet()]
        if packets[0][0] not in (OK, ERROR):
            packets += self._until_end()
            cursor_is_open = packets[-1][0] == EOF and packets[-1][3] & 0x40
            if packets[-1][0] != ERROR and not cursor_is_open:
                packets += self._until_end()
        return packets

    def query(self, statement):
        self.send(query_packet(statement))
        return self.response()

    def run(self, *statements):
        for statement in statements:
            packets = self.query(statement)
            assert error_code(packets) is None, (statement, packets[-1])

    def change_user(self, user):
        """To an account that has no password."""
        login = user.encode() + b"\0\0\0" + struct.pack("<H", 255) + b"caching_sha2_password\0\0"
        self.send(frame(bytes([COMMAND.COM_CHANGE_USER]) + login))
        answer = self.packet()
        if answer[0] == EOF:  # The server asks for the password again.
            self.send(frame(b"", sequence=2))
            answer = self.packet()
        assert answer[0] == OK, answer

    def prepare(self, statement):
        """Returns the statement's id, or None if the server refuses it."""
        self.send(frame(bytes([COMMAND.COM_STMT_PREPARE]) + statement.encode()))
        first = self.packet()
        if first[0] == ERROR:
            return None
        statement_id, *counts = struct.unpack_from("<IHH", first, 1)
        for count in counts:
            if count:
                self._until_end()
        return statement_id

    def execute(self, statement_id, *values, cursor=False):
        payload = struct.pack("<BIBI", COMMAND.COM_STMT_EXECUTE, statement_id, cursor, 1)
        if values:
            nulls = sum(1 << index for index, value in enumerate(values) if value is None)
            kinds, data = zip(*map(encode_parameter, values))
            payload += nulls.to_bytes((len(values) + 7) // 8, "little") + b"\x01"
            payload += struct.pack(f"<{len(kinds)}H", *kinds) + b"".join(data)
        self.send(frame(payload))
        return self.response()


def counter(server, name):
    [(_, value)] = server.sql(f"SHOW GLOBAL STATUS LIKE '{name}'")
    return int(value)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
