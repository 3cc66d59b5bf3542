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
CAPABILITIES = {
    "found_rows": 1 << 1,
    "ignore_space": 1 << 8,
    "multi_statements": 1 << 16,
    "expired_passwords": 1 << 22,
    "session_track": 1 << 23,
    "deprecate_eof": 1 << 24,
    "optional_metadata": 1 << 25,
    "query_attributes": 1 << 27,
}
OK, EOF, ERROR = 0x00, 0xFE, 0xFF
MORE_RESULTS, CURSOR_EXISTS = 0x08, 0x40
PARAMETER_COUNT_AVAILABLE = 0x08
COM_RESET_CONNECTION = 0x1F
UNSIGNED = 0x8000


class Unsigned(NamedTuple):
    value: int


class Narrow(NamedTuple):
    """An integer that is sent in 1, 2 or 4 bytes."""

    value: int
    size: int


class Binary(NamedTuple):
    value: bytes


class LongData(NamedTuple):
    """A parameter that is sent ahead of the execution."""

    value: bytes


class Packet(bytes):
    kind = "packet"
    sequence = flags = warnings = 0

    def __repr__(self):
        if self.kind == "error":
            return f"error {error_code([self])} {self[3:]!r}"
        if self.kind in ("ok", "eof"):
            return f"{self.kind} flags={self.flags:#06x} warnings={self.warnings} {self[:]!r}"
        return f"{self.kind} {self[:]!r}"


def frame(payload, sequence=0):
    return struct.pack("<I", len(payload) | sequence << 24) + payload


def encode(text):
    return text if isinstance(text, bytes) else text.encode()


def query_packet(statement):
    return frame(bytes([COMMAND.COM_QUERY]) + encode(statement))


def error_code(packets):
    return struct.unpack_from("<H", packets[-1], 1)[0] if packets[-1][0] == ERROR else None


def read_length(packet, offset):
    """Returns a length-encoded integer and the offset that follows it."""
    size = {0xFC: 2, 0xFD: 3, 0xFE: 8}.get(packet[offset], 0)
    end = offset + 1 + size
    return int.from_bytes(packet[offset + bool(size) : end], "little"), end


def text_rows(packets):
    """The rows of a text result that has no NULLs."""
    rows = []
    for packet in (packet for packet in packets if packet.kind == "row"):
        fields, offset = [], 0
        while offset < len(packet):
            length, start = read_length(packet, offset)
            offset = start + length
            fields.append(packet[start:offset])
        rows.append(fields)
    return rows


def with_length(data):
    prefix = bytes([len(data)]) if len(data) < 0xFB else b"\xfc" + struct.pack("<H", len(data))
    return prefix + data


def encode_parameter(value):
    if value is None:
        return FIELD_TYPE.NULL, b""
    if isinstance(value, Unsigned):
        return FIELD_TYPE.LONGLONG | UNSIGNED, struct.pack("<Q", value.value)
    if isinstance(value, Narrow):
        kind = {1: FIELD_TYPE.TINY, 2: FIELD_TYPE.SHORT, 4: FIELD_TYPE.LONG}[value.size]
        return kind, value.value.to_bytes(value.size, "little", signed=True)
    if isinstance(value, int):
        return FIELD_TYPE.LONGLONG, struct.pack("<q", value)
    if isinstance(value, float):
        return FIELD_TYPE.DOUBLE, struct.pack("<d", value)
    if isinstance(value, LongData):
        return FIELD_TYPE.STRING, b""
    if isinstance(value, Binary):
        return FIELD_TYPE.BLOB, with_length(value.value)
    return FIELD_TYPE.VAR_STRING, with_length(encode(value))


class Wire:
    """PyMySQL logs in; after that the socket is used directly."""

    def __init__(self, server, transport="socket", capabilities=(), **login):
        self.capabilities = capabilities
        self.connection = server.connect(
            **TRANSPORTS[transport],
            client_flag=sum(CAPABILITIES[name] for name in capabilities),
            autocommit=None,
            defer_connect=True,
            **login,
        )
        # PyMySQL's own SET NAMES would not be understood with some of the capabilities.
        self.connection.set_character_set = lambda *_: None
        self.connection.connect()
        self.id = self.connection.thread_id()
        self.socket = self.connection._sock
        self.socket.settimeout(60)
        self._input = self.socket.makefile("rb")
        self._bound_types = {}
        self.query("SET NAMES utf8mb4")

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
        packet = Packet(self._input.read(int.from_bytes(header[:3], "little")))
        packet.sequence = header[3]
        return packet

    def _read(self, kind):
        """The next packet, which is of this kind unless it ends the response."""
        packet = self.packet()
        packet.kind = kind
        first = packet[0]
        if first == ERROR:
            packet.kind = "error"
        elif first == EOF and "deprecate_eof" not in self.capabilities:
            packet.kind = "eof"
            packet.warnings, packet.flags = struct.unpack_from("<HH", packet, 1)
        elif first == EOF or (first == OK and kind == "count"):
            packet.kind = "ok"
            _, offset = read_length(packet, read_length(packet, 1)[1])
            packet.flags, packet.warnings = struct.unpack_from("<HH", packet, offset)
        return packet

    def _until_end(self, kind):
        packets = [self._read(kind)]
        while packets[-1].kind == kind:
            packets.append(self._read(kind))
        return packets

    def _columns(self, count):
        if "deprecate_eof" in self.capabilities:
            return [self._read("column") for _ in range(count)]
        return self._until_end("column")

    def _result(self):
        packets = [head := self._read("count")]
        if head.kind == "count":
            count, offset = read_length(head, 0)
            packets += self._columns(0 if head[offset:] == b"\0" else count)
            if packets[-1].kind != "error" and not packets[-1].flags & CURSOR_EXISTS:
                packets += self._until_end("row")
        return packets

    def response(self):
        packets = self._result()
        while packets[-1].flags & MORE_RESULTS:
            packets += self._result()
        return packets

    def command(self, code, payload=b""):
        self.send(frame(bytes([code]) + payload))
        return self.response()

    def _parameters(self, values, attributes, statement_id=None):
        has_names = "query_attributes" in self.capabilities
        named = [("", value) for value in values] + list(attributes.items()) * has_names
        if not named:
            return b""
        types, data = b"", b""
        for name, value in named:
            kind, encoded = encode_parameter(value)
            types += struct.pack("<H", kind) + with_length(name.encode()) * has_names
            data += encoded
        nulls = sum(1 << index for index, (_, value) in enumerate(named) if value is None)
        # Like the C library, leaves out types that the server already has.
        known = statement_id and not attributes and self._bound_types.get(statement_id) == types
        self._bound_types[statement_id] = types
        binding = b"\0" if known else b"\1" + types
        return nulls.to_bytes((len(named) + 7) // 8, "little") + binding + data

    def query(self, statement, attributes=None):
        prefix = b""
        if "query_attributes" in self.capabilities:
            attributes = attributes or {}
            prefix = bytes([len(attributes), 1]) + self._parameters([], attributes)
        return self.command(COMMAND.COM_QUERY, prefix + encode(statement))

    def run(self, *statements):
        for statement in statements:
            packets = self.query(statement)
            assert error_code(packets) is None, (statement, packets[-1])

    def change_user(self, user, database=""):
        """To an account that has no password."""
        login = f"{user}\0\0{database}\0".encode() + struct.pack("<H", 255)
        self.send(frame(bytes([COMMAND.COM_CHANGE_USER]) + login + b"caching_sha2_password\0\0"))
        answer = self.packet()
        if answer[0] == EOF:  # The server asks for the password again.
            self.send(frame(b"", sequence=2))
            answer = self.packet()
        return [answer]

    def describe(self, statement):
        """Prepares a statement. Returns its id, or None, and the packets of the answer."""
        self.send(frame(bytes([COMMAND.COM_STMT_PREPARE]) + encode(statement)))
        packets = [head := self._read("prepared")]
        if head.kind == "error":
            return None, packets
        statement_id, columns, parameters, head.warnings = struct.unpack_from("<IHHxH", head, 1)
        for count in (parameters, columns):
            if count and head[12:] != b"\0":
                packets += self._columns(count)
        return statement_id, packets

    def prepare(self, statement):
        """Returns the statement's id, or None if the server refuses it."""
        return self.describe(statement)[0]

    def execute(self, statement_id, *values, cursor=False, attributes=None):
        for index, value in enumerate(values):
            if isinstance(value, LongData):
                head = struct.pack("<BIH", COMMAND.COM_STMT_SEND_LONG_DATA, statement_id, index)
                self.send(frame(head + value.value))
        attributes = attributes or {}
        counted = "query_attributes" in self.capabilities
        flags = cursor | PARAMETER_COUNT_AVAILABLE * counted
        payload = struct.pack("<IBI", statement_id, flags, 1)
        payload += bytes([len(values) + len(attributes)]) * counted
        payload += self._parameters(values, attributes, statement_id)
        return self.command(COMMAND.COM_STMT_EXECUTE, payload)

    def fetch(self, statement_id, rows):
        self.send(frame(struct.pack("<BII", COMMAND.COM_STMT_FETCH, statement_id, rows)))
        return self._until_end("row")

    def deallocate(self, statement_id):
        self.send(frame(struct.pack("<BI", COMMAND.COM_STMT_CLOSE, statement_id)))


def counter(server, name):
    [(_, value)] = server.sql(f"SHOW GLOBAL STATUS LIKE '{name}'")
    return int(value)


def shortcut_hits(server):
    rows = server.sql(r"SHOW GLOBAL STATUS LIKE 'Power\_%\_hits'")
    return {name[len("Power_") : -len("_hits")]: int(value) for name, value in rows}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def numbers(packets):
    """The rows of an answer whose columns are all integers."""
    assert error_code(packets) is None, packets[-1]
    return [tuple(map(int, row)) for row in text_rows(packets)]
