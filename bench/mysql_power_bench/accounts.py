"""The accounts that a driver logs in with. The kind of grant decides how the server checks it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .installation import Installation
from .server import Server
from .statements import Table

DATABASE = "sbtest"
KINDS = ("root", "database", "table", "column", "role")

_PRIVILEGES = "SELECT, INSERT, UPDATE, DELETE"
_COLUMN_PRIVILEGES = "SELECT ({0}), INSERT ({0}), UPDATE ({0}), DELETE"
_ROLE = "sbtest_reader_writer"


def user_name(kind: str) -> str:
    return kind if kind == "root" else f"by_{kind}"


def is_supported(kind: str, installation: Installation) -> bool:
    return kind != "role" or installation.is_mariadb or installation.is_mysql(8)


def secure_root(server: Server, password: str) -> None:
    """Leave no account without a password, for other users of this machine can reach a TCP port."""
    spare = "SELECT user, host FROM mysql.user WHERE user='' OR user='root' AND host<>'localhost'"
    for user, host in server.sql(spare):
        server.sql(f"DROP USER '{_text(user)}'@'{_text(host)}'")
    takes_plain_text = server.installation.is_mysql(5, 7)
    value = f"'{password}'" if takes_plain_text else f"PASSWORD('{password}')"
    server.sql(f"SET PASSWORD = {value}")
    server.root_password = password


def create(server: Server, kind: str, schema: Sequence[Table], copies: int) -> None:
    """Make the account, with root's password. The tables must exist."""
    if kind == "root":
        return
    account = f"{user_name(kind)}@localhost"
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"CREATE USER {account} IDENTIFIED BY '{server.root_password}'")
        for statement in _grants(kind, account, schema, copies, server.installation):
            cursor.execute(statement)


def log_in_once(server: Server, kind: str) -> None:
    """caching_sha2_password takes a plain TCP login only after one on a secure channel."""
    server.connect(user_name(kind), password=server.root_password).close()


def _grants(
    kind: str, account: str, schema: Sequence[Table], copies: int, installation: Installation
) -> Iterator[str]:
    if kind == "database":
        yield f"GRANT {_PRIVILEGES} ON {DATABASE}.* TO {account}"
    elif kind == "role":
        yield f"CREATE ROLE {_ROLE}"
        yield f"GRANT {_PRIVILEGES} ON {DATABASE}.* TO {_ROLE}"
        yield f"GRANT {_ROLE} TO {account}"
        yield f"SET DEFAULT ROLE {_ROLE} {'FOR' if installation.is_mariadb else 'TO'} {account}"
    else:
        for table in schema:
            columns = ", ".join(column.name for column in table.columns)
            privileges = _COLUMN_PRIVILEGES.format(columns) if kind == "column" else _PRIVILEGES
            for number in range(1, copies + 1):
                name = table.name.format(table=number)
                yield f"GRANT {privileges} ON {DATABASE}.{name} TO {account}"


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
