"""What a script's connections can do. Each action returns what it saw, by aspect."""

import re
from collections import Counter
from contextlib import suppress

from pymysql.constants import COMMAND
from wire import COM_RESET_CONNECTION, ERROR, Wire, frame, text_rows

WAS_SLOW = 0x0800
SESSION_COUNTERS = (
    "^(Bytes_|Com_|Created_tmp_(disk_)?tables|Handler_|Max_execution_|Questions|"
    "Select_|Sort_|Table_open_cache_(hits|misses))"
)
SESSION_GAUGES = "^(Last_query_|Prepared_stmt_count)"
SHOW_STATUS = (
    "SHOW SESSION STATUS WHERE Value <> '0' "
    f"AND Variable_name RLIKE _utf8mb4 '{SESSION_COUNTERS}|{SESSION_GAUGES}'"
)


class Session:
    def __init__(self, monitor):
        self._monitor = monitor
        self._wire = None
        self._prepared = {}
        self._counts = {}

    def _perform(self, step):
        try:
            if self._wire is None and step.action not in ("connect", "instrument"):
                self.connect()
            return getattr(self, step.action)(*step.arguments, **step.options)
        except ConnectionError:
            return {"response": ["the connection is closed"]}

    def _quit(self):
        """Returns when the server has logged this connection's last statement."""
        if self._wire is not None:
            with self._wire, suppress(ConnectionError):
                self._wire.send(frame(bytes([COMMAND.COM_QUIT])))
                while True:
                    self._wire.packet()

    def _answer(self, packets):
        seen = {"response": packets}
        numbers = [packet.sequence for packet in packets]
        if numbers != [(index + 1) % 256 for index in range(len(packets))]:
            seen["sequence numbers"] = numbers
        # Asking every time would mean that two of the script's statements never meet.
        if packets[-1][0] == ERROR or any(packet.warnings for packet in packets):
            seen["warnings"] = self._wire.query("SHOW WARNINGS")
        return seen

    def _brief_answer(self, packets):
        """For commands so quick that they are not always slower than a long_query_time of 0."""
        [packet] = packets
        return {"response": [f"{packet.kind} flags={packet.flags & ~WAS_SLOW:#06x}"]}

    def connect(self, user="root", capabilities=(), transport="socket"):
        """Optional, as the first step of a connection."""
        assert self._wire is None, "connect() must be the first step of its connection"
        self._wire = Wire(self._monitor.server, transport, capabilities, user=user, database="d")
        return {}

    def query(self, text, attributes=None):
        return self._answer(self._wire.query(text, attributes))

    def execute(self, text, *values, attributes=None):
        """Prepares the text first, unless this connection already has."""
        seen = {}
        if not self._prepared.get(text):
            self._prepared[text], seen["prepare"] = self._wire.describe(text)
        if statement_id := self._prepared[text]:
            seen |= self._answer(self._wire.execute(statement_id, *values, attributes=attributes))
        return seen

    def cursor(self, text, *values):
        # Stock garbles a plain execution that follows one with a cursor, so prepare anew.
        statement_id, packets = self._wire.describe(text)
        seen = {"prepare": packets}
        if statement_id:
            seen["response"] = self._wire.execute(statement_id, *values, cursor=True)
            seen["fetch"] = self._wire.fetch(statement_id, 2) + self._wire.fetch(statement_id, 99)
            self._wire.deallocate(statement_id)
            self.ping()
        return seen

    def deallocate(self, text):
        if statement_id := self._prepared.pop(text, None):
            self._wire.deallocate(statement_id)
        return self.ping()

    def use(self, database):
        return self._answer(self._wire.command(COMMAND.COM_INIT_DB, database.encode()))

    def ping(self):
        return self._brief_answer(self._wire.command(COMMAND.COM_PING))

    def allow_multi_statements(self, allowed):
        return self._brief_answer(
            self._wire.command(COMMAND.COM_SET_OPTION, bytes([not allowed, 0]))
        )

    def reset(self):
        self._prepared, self._counts = {}, {}
        return self._answer(self._wire.command(COM_RESET_CONNECTION))

    def change_user(self, user, database="d"):
        self._prepared, self._counts = {}, {}
        return {"response": self._wire.change_user(user, database)}

    def status(self):
        """The session's counters, as increases since the last such step."""
        lines, counts = [], Counter()
        packets = self._wire.query(SHOW_STATUS)
        for row in text_rows(packets):
            # The results may be in UTF-16.
            name, value = (field.replace(b"\0", b"").decode() for field in row)
            if name.startswith(("Last_", "Prepared_")):
                lines.append(f"{name} = {value}")
            else:  # A background thread may have opened a table first.
                counts[re.sub("_(hits|misses)$", "_hits+misses", name)] += int(value)
        for name, count in counts.items():
            if increase := count - self._counts.get(name, 0):
                lines.append(f"{name} {increase:+}")
        self._counts.update(counts)
        # The length of this very answer depends on those two.
        self._counts["Bytes_sent"] = counts["Bytes_sent"] + sum(4 + len(p) for p in packets)
        # So does its cost, which a statement that fails early would show as its own.
        self._wire.query("DO 0")
        return {"session status": lines}

    def instrument(self, consumers):
        """Best as the first step, when no statement can be about to end."""
        self._monitor.instrument(consumers)
        return {}

    def inspect(self):
        """What another connection sees of this one now: locks, transaction and statements."""
        self.ping()  # An answer is sent before the statement's instrumentation ends.
        return self._monitor.inspect(self._wire.id)
