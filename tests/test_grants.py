"""Privileges are checked without the ACL cache lock, and change when they do on stock."""

import random as random_module
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from conftest import IS_EMULATED
from wire import Wire, counter, error_code

SELECT = "SELECT a FROM d.t WHERE id = ?"
# For each way to be allowed that query: what allows it, and what ends that.
WAYS = {
    "table": ("GRANT SELECT ON d.t TO u", "REVOKE SELECT ON d.t FROM u"),
    "column": ("GRANT SELECT (id, a) ON d.t TO u", "REVOKE SELECT (a) ON d.t FROM u"),
    "other-database": ("GRANT SELECT ON d.* TO u", "REVOKE SELECT ON d.* FROM u"),
    "role": ("GRANT SELECT ON d.t TO r", "REVOKE SELECT ON d.t FROM r"),
    "role-column": ("GRANT SELECT (id, a) ON d.t TO r", "REVOKE SELECT (a) ON d.t FROM r"),
}
DENIED = {1142, 1143}
SETUP = [
    *(f"DROP DATABASE IF EXISTS {name}" for name in "de"),
    "DROP USER IF EXISTS u, u@localhost, w, r, s, owner",
    "CREATE USER u, w, owner",
    "CREATE ROLE r, s",
    "GRANT r, s TO u",
    *(f"CREATE DATABASE {name}" for name in "de"),
    *(f"CREATE TABLE {name}.t (id INT PRIMARY KEY, a INT, b INT)" for name in "de"),
    *(f"INSERT INTO {name}.t VALUES (1, 2, 3)" for name in "de"),
    "CREATE DEFINER = owner VIEW d.definers AS SELECT id, a FROM d.t",
    "CREATE SQL SECURITY INVOKER VIEW d.invokers AS SELECT id, a FROM d.t",
    "CREATE DEFINER = owner FUNCTION d.f() RETURNS INT READS SQL DATA RETURN (SELECT a FROM d.t)",
    "GRANT EXECUTE ON FUNCTION d.f TO u, w, owner",
]


def set_up(server):
    with Wire(server) as admin:
        admin.run(*SETUP)


def log_in_allowed(server, way):
    session = Wire(server, user="u")
    if way.startswith("role"):
        session.run("SET ROLE r")
    return session, session.prepare(SELECT)


@pytest.fixture(params=WAYS)
def way(request, server):
    set_up(server)
    server.sql(WAYS[request.param][0])
    return request.param


def count_acl_locks(server, action):
    """Counts calls of the function that takes the lock, with a debugger's breakpoint."""
    script = ['dprintf Acl_cache_lock_guard::lock(bool),"locked\\n"', "echo ready\\n", "continue"]
    command = ["gdb", "-nx", "-batch", f"--pid={server.pid}", *(f"-ex={line}" for line in script)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as gdb:
        assert "ready\n" in gdb.stdout
        try:
            action()
        finally:
            gdb.terminate()
        return gdb.stdout.read().count("locked\n")


@pytest.mark.skipif(IS_EMULATED, reason="the debugger would see only QEMU")
@pytest.mark.parametrize("shortcuts", ["ON", "OFF"])
def test_repeated_checks_take_no_lock(start_server, shortcuts):
    server = start_server(f"--power-grant-cache={shortcuts}", f"--power-role-map-reuse={shortcuts}")
    set_up(server)
    sessions = {}
    for way, (grant, _) in WAYS.items():
        server.sql(f"CREATE USER `{way}`, `{way} role`")
        server.sql(f"GRANT `{way} role` TO `{way}`")
        server.sql(grant.replace("TO u", f"TO `{way}`").replace("TO r", f"TO `{way} role`"))
        server.sql(f"GRANT SELECT ON d.invokers TO `{way}`")
        session = Wire(server, user=way)
        if way.startswith("role"):
            session.run("SET ROLE ALL")
        sessions[session] = session.prepare(SELECT)

    def query():
        for session, statement_id in sessions.items():
            assert error_code(session.execute(statement_id, 1)) is None
            session.run(SELECT.replace("?", "1"), "SELECT * FROM d.invokers")

    query()
    query()
    locks = count_acl_locks(server, query)
    assert locks == 0 if shortcuts == "ON" else locks > 3 * len(WAYS)


def test_role_map_is_kept_between_statements(server):
    set_up(server)
    with Wire(server, user="u") as session:
        session.run("SET ROLE r")
        before = counter(server, "Power_role_map_reuse_hits")
        session.run("DO 1", "DO 1")
        assert counter(server, "Power_role_map_reuse_hits") == before + 2


def test_no_query_that_starts_after_revoke_succeeds(server, way):
    grant, revoke = WAYS[way]
    # Counts up; 1 modulo 4 from when a GRANT has returned, 3 from when a REVOKE has.
    phase = [1]
    checked = {1: 0, 3: 0}

    def read():
        session, statement_id = log_in_allowed(server, way)
        ready.append(session)
        with session:
            while (before := phase[0]) is not None:
                error = error_code(session.execute(statement_id, 1))
                if phase[0] == before and before % 2:
                    assert error in ({None} if before % 4 == 1 else DENIED)
                    checked[before % 4] += 1

    ready = []
    with ThreadPoolExecutor() as pool, Wire(server) as admin:
        readers = [pool.submit(read) for _ in range(4)]
        try:
            while len(ready) < 4 and not any(reader.done() for reader in readers):
                admin.run("DO SLEEP(0.01)")
            for statement in [revoke, grant] * 40:
                phase[0] += 1
                admin.run(statement)
                phase[0] += 1
                admin.run("DO SLEEP(0.005)")
        finally:
            phase[0] = None
        for reader in readers:
            reader.result()
    assert min(checked.values()) > 0


STATEMENTS = [
    *(
        f"SELECT {columns} FROM {table} WHERE id = 1"
        for columns in ["a", "A, b", "*"]
        for table in ["d.t", "e.t", "t", "d.definers", "d.invokers"]
    ),
    "SELECT x.a, y.b FROM d.t x JOIN e.t y USING (id)",
    "SELECT d.f()",
    "UPDATE d.t SET a = 2 WHERE id = 1",
    "INSERT IGNORE INTO d.t VALUES (1, 2, 3)",
    "SHOW FULL COLUMNS FROM d.t",
    "SHOW FULL COLUMNS FROM d.definers",
    "SHOW TABLES FROM d",
]
SESSION_CHANGES = ["SET ROLE r", "SET ROLE r, s", "SET ROLE s", "SET ROLE NONE", "SET ROLE NONE"]
SESSION_CHANGES += ["SET ROLE DEFAULT", "SET ROLE missing", "USE d", "USE e"]
ACCOUNT_CHANGES = [
    "FLUSH PRIVILEGES",
    "REVOKE r FROM u",
    "GRANT r TO u, w",
    "GRANT s TO r",
    "DROP ROLE s",
    "CREATE ROLE s",
    "CREATE USER u@localhost",
    "RENAME USER w TO away",
    "RENAME USER away TO w",
    "REVOKE ALL, GRANT OPTION FROM u",
    "DELETE FROM mysql.tables_priv WHERE user = 'u'",
]


def random_grant(random):
    target = random.choice(["d.t", "d.t", "e.t", "d.definers", "d.invokers", "d.*", "e.*"])
    privilege = random.choice(["SELECT", "SELECT", "SELECT", "UPDATE", "INSERT"])
    if "*" not in target:
        privilege += random.choice(["", "", " (id, a)", " (a)", " (id, a, b)"])
    account = random.choice(["u", "u", "w", "r", "s", "owner", "u@localhost"])
    form = random.choice(["GRANT {} ON {} TO {}"] * 3 + ["REVOKE {} ON {} FROM {}"] * 2)
    return form.format(privilege, target, account)


@pytest.mark.parametrize("seed", range(12))
def test_random_grant_histories_match_reference(server, reference, seed):
    def play(each):
        random = random_module.Random(seed)
        each.sql("DROP USER IF EXISTS away")
        each.sql("FLUSH PRIVILEGES")
        set_up(each)
        with ExitStack() as stack:
            admin = stack.enter_context(Wire(each))
            admin.run("GRANT SELECT ON *.* TO u, w")  # For PREPARE.
            sessions = [stack.enter_context(Wire(each, user=user)) for user in "uw"]
            prepared = {(s, text): s.prepare(text) for s in sessions for text in STATEMENTS}
            admin.run("REVOKE SELECT ON *.* FROM u, w")
            for session in sessions:
                session.run("SET ROLE NONE")  # Reloads the global privileges.
            for _ in range(600):
                dice, session = random.random(), random.choice(sessions)
                text = random.choice(STATEMENTS)
                if dice < 0.17:
                    text = random_grant(random) if dice < 0.15 else random.choice(ACCOUNT_CHANGES)
                    yield text, admin.query(text)
                elif dice < 0.22:
                    text = random.choice(SESSION_CHANGES)
                    yield text, session.query(text)
                elif dice < 0.6 and prepared[session, text]:
                    yield text, [session.execute(prepared[session, text]) for _ in range(3)]
                else:
                    yield text, [session.query(text) for _ in range(3)]

    before = counter(server, "Power_grant_cache_hits")
    assert list(play(server)) == list(play(reference))
    assert counter(server, "Power_grant_cache_hits") > before


def test_privileges_do_not_outlive_a_change_of_user(server, way):
    session, statement_id = log_in_allowed(server, way)
    with session:
        assert [error_code(session.execute(statement_id, 1)) for _ in range(3)] == [None] * 3
        session.change_user("w")
        assert error_code(session.query(SELECT.replace("?", "1"))) in DENIED
