"""A search through copies of the inner pages finds what a descent finds, whatever has changed."""

import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import debug_only
from load import meanwhile, stopped_at
from wire import Wire, counter, numbers, shortcut_hits, wait_until

ROWS, STEP, MIDDLE = 1200, 10, 1150
# Long keys make a tree of three levels from few rows.
KEY = "CONCAT(LPAD({}, 6, '0'), REPEAT('k', 700))"
COLUMNS = "(name VARBINARY(800) PRIMARY KEY, id INT, v INT, pad VARBINARY(2000), KEY (id))"
SMALL_POOL = ["--innodb-buffer-pool-size=32M", "--innodb-buffer-pool-chunk-size=2M"]


def insert(table, ids, value):
    rows = (f"({KEY.format(id_)}, {id_}, {value}, SPACE(1000))" for id_ in ids)
    return f"INSERT INTO {table} VALUES {', '.join(rows)}"


def create(session, table="t", value=0, options=""):
    """Rows with multiples of STEP are always there."""
    session.run(f"CREATE TABLE {table} {COLUMNS} {options}")
    session.run(insert(table, range(0, ROWS * STEP, STEP), value))


def lookup(id_):
    return f"SELECT id, v FROM t WHERE name = {KEY.format(id_)}"


def read_all(session, value=0):
    joined = "SELECT COUNT(*), MIN(b.v), MAX(b.v) FROM t a STRAIGHT_JOIN t b USING (name)"
    assert numbers(session.query(f"{joined} WHERE a.id % {STEP} = 0")) == [(ROWS, value, value)]


def learn(session, value=0):
    """A page is copied by chance, and its children after it."""
    for _ in range(4):
        read_all(session, value)


def read_some(session, random):
    id_ = STEP * random.randrange(1, ROWS - 1)
    lasting = f"SELECT id, v FROM t WHERE id % {STEP} = 0 AND name"
    statement, expected = random.choice(
        [
            (lookup(id_), id_),
            (f"SELECT id, v FROM t WHERE id = {id_}", id_),
            (f"{lasting} > {KEY.format(id_)} ORDER BY name LIMIT 1", id_ + STEP),
            (f"{lasting} >= {KEY.format(id_ - 1)} ORDER BY name LIMIT 1", id_),
            (f"{lasting} < {KEY.format(id_)} ORDER BY name DESC LIMIT 1", id_ - STEP),
            (f"{lasting} <= {KEY.format(id_ + 1)} ORDER BY name DESC LIMIT 1", id_),
        ]
    )
    assert numbers(session.query(statement)) == [(expected, 0)], statement


def passing_rows(first):
    return [id_ for id_ in range(first, first + 30 * STEP) if id_ % STEP]


def metric(server, name):
    metrics = "information_schema.INNODB_METRICS"
    return server.sql(f"SELECT COUNT FROM {metrics} WHERE NAME = '{name}'")[0][0]


def remove_passing_rows(server, session):
    session.run(f"DELETE FROM t WHERE id % {STEP} <> 0")
    wait_until(lambda: metric(server, "trx_rseg_history_len") == 0)


def resize(server, size):
    server.sql(f"SET GLOBAL innodb_buffer_pool_size = {size}")
    wait_until(lambda: counter(server, "Innodb_buffer_pool_resize_status_code") == 0)
    assert abs(counter(server, "Innodb_buffer_pool_pages_total") - (size >> 14)) < 8


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server(
        *SMALL_POOL,
        "--skip-log-bin",
        "--innodb-purge-rseg-truncate-frequency=1",
        "--innodb-monitor-enable=index_page_%",
    )


@pytest.fixture
def session(server):
    with Wire(server) as session:
        session.run("CREATE DATABASE d", "USE d")
        create(session)
        learn(session)
        before = shortcut_hits(server)["leaf_map"]
        read_all(session)
        assert shortcut_hits(server)["leaf_map"] > before + ROWS / 2
        yield session
    server.sql("DROP DATABASE d")


def test_reads_beside_splits_and_merges(server, session):
    names = "index_page_splits", "index_page_merge_successful"
    before = [metric(server, name) for name in names]
    with meanwhile(server, *[read_some] * 4):
        for first in range(0, 4000, 1000):
            session.run(insert("t", passing_rows(first), 1))
            remove_passing_rows(server, session)
    assert all(metric(server, name) > old + 20 for name, old in zip(names, before))
    read_all(session)
    assert server.sql("CHECK TABLE d.t")[0][3] == "OK"


def test_a_freed_leaf_that_still_has_its_rows_is_not_used(server, session):
    """Merging copies rows to a neighbour, and the page that they leave keeps them."""
    session.run(insert("t", passing_rows(1000), 1))
    learn(session)
    session.run("SET GLOBAL power_leaf_map = OFF")
    remove_passing_rows(server, session)
    session.run("UPDATE t SET v = 7", "SET GLOBAL power_leaf_map = ON")
    for id_ in range(1000, 1300, STEP):
        assert numbers(session.query(lookup(id_))) == [(id_, 7)]


def test_reads_beside_eviction_and_resizing(server, session):
    for table in ("a", "b", "c", "e"):
        create(session, table, value=1)
    before = counter(server, "Innodb_buffer_pool_reads")

    def scan(session, random):
        session.run(f"CHECKSUM TABLE {random.choice('abce')}")

    with meanwhile(server, scan, *[read_some] * 4):
        for size in (6 << 20, 32 << 20) * 2:
            resize(server, size)
            read_all(session)
    assert counter(server, "Innodb_buffer_pool_reads") > before + 100


def test_reads_beside_ddl(server, session):
    with meanwhile(server, *[read_some] * 4):
        for change in ("ADD w INT FIRST", "ADD KEY v (v, id)", "DROP w", "DROP KEY v", "FORCE"):
            session.run(f"ALTER TABLE t {change}")
            read_all(session)


def test_an_imported_tablespace_brings_other_rows_in_another_format(server, session):
    """A dropped ninth column that may be NULL leaves a second byte of flags in each key."""
    for table, nullable, width in (("source", 9, 4000), ("target", 8, 4001)):
        columns = "".join(f", c{number} INT" for number in range(nullable))
        session.run(
            f"CREATE TABLE {table} (name VARBINARY(800) PRIMARY KEY, pad BLOB NOT NULL{columns})",
            f"INSERT INTO {table} (name, pad) SELECT LEFT(name, 100), SPACE({width}) FROM t",
        )
    joined = "t STRAIGHT_JOIN target ON target.name = LEFT(t.name, 100)"
    read = f"SELECT SUM(LENGTH(target.pad)) FROM {joined}"
    session.run(*[read] * 4, "ALTER TABLE target DISCARD TABLESPACE")
    session.run("ALTER TABLE source DROP c8, ALGORITHM = INSTANT", "FLUSH TABLES source FOR EXPORT")
    for kind in ("ibd", "cfg"):
        shutil.copy(server.datadir / f"d/source.{kind}", server.datadir / f"d/target.{kind}")
    session.run("UNLOCK TABLES", "ALTER TABLE target IMPORT TABLESPACE")
    # Stale keys are misread where page numbers are high, and misses soon replace them.
    for where, rows in ((f"t.id >= {ROWS * STEP // 2}", ROWS // 2), ("TRUE", ROWS)):
        assert numbers(session.query(f"{read} WHERE {where}")) == [(4000 * rows,)]


def test_a_tree_that_grows_from_one_page_and_shrinks_back(server, session):
    session.run("TRUNCATE t")
    ids = iter(range(0, ROWS * STEP, STEP))
    while batch := list(itertools.islice(ids, 100)):
        for id_ in batch:
            assert numbers(session.query(lookup(id_))) == []
        session.run(insert("t", batch, 0))
        for id_ in batch:
            assert numbers(session.query(lookup(id_))) == [(id_, 0)]
    learn(session)
    session.run(f"UPDATE t SET id = id + 1 WHERE id > {STEP}")
    remove_passing_rows(server, session)
    assert [numbers(session.query(lookup(id_))) for id_ in (STEP, 500)] == [[(STEP, 0)], []]


@pytest.mark.parametrize("first", [0, STEP // 2], ids=["present", "absent"])
def test_gaps_are_locked_as_after_a_descent(server, session, first):
    def locks():
        session.run("BEGIN")
        for id_ in range(first, 40 * STEP, STEP):
            session.run(lookup(id_) + " FOR UPDATE")
        found = server.sql("SELECT LOCK_MODE, LOCK_DATA FROM performance_schema.data_locks")
        session.run("ROLLBACK")
        return sorted(found, key=repr)

    with_map = locks()
    session.run("SET GLOBAL power_leaf_map = OFF")
    without = locks()
    session.run("SET GLOBAL power_leaf_map = ON")
    assert with_map == without
    assert len(without) > 40


@debug_only
@pytest.mark.parametrize("point", ["leaf_map_has_block", "leaf_map_fixed_block"])
@pytest.mark.parametrize("change", ["splits", "merges"])
def test_a_leaf_splits_or_merges_under_a_search(server, session, point, change):
    locking = lookup(MIDDLE) + " FOR SHARE"  # A read view would hold purge back.
    with Wire(server, database="d") as reader, stopped_at(server, reader, point, locking) as answer:
        # Without the map, since learning would wait for the search that is stopped.
        session.run("SET GLOBAL power_leaf_map = OFF")
        if change == "splits":
            session.run(insert("t", passing_rows(1000), 1))
        else:
            session.run(f"UPDATE t SET id = id + 1 WHERE id % {5 * STEP} <> 0 AND id < 2000")
            remove_passing_rows(server, session)
        session.run("UPDATE t SET v = 7", "SET GLOBAL power_leaf_map = ON")
    assert numbers(answer.result()) == [(MIDDLE, 7)]


@debug_only
def test_a_leaf_is_evicted_under_a_search(server, session):
    with (
        Wire(server, database="d") as reader,
        stopped_at(server, reader, "leaf_map_has_block", lookup(MIDDLE)) as answer,
    ):
        session.run("SET GLOBAL power_leaf_map = OFF")
        cached = "SELECT COUNT(*) FROM information_schema.INNODB_BUFFER_PAGE WHERE TABLE_NAME = {}"
        session.run("SET GLOBAL innodb_old_blocks_time = 0")
        for number in itertools.takewhile(
            lambda _: server.sql(cached.format("'`d`.`t`'")) != [(0,)], range(60)
        ):
            create(session, f"other{number}", value=1)
        assert server.sql(cached.format("'`d`.`t`'")) == [(0,)]
        session.run("SET GLOBAL power_leaf_map = ON")
    assert numbers(answer.result()) == [(MIDDLE, 0)]


@debug_only
def test_resizing_waits_for_a_search_that_has_a_block(server, session):
    with Wire(server, database="d") as reader, ThreadPoolExecutor(1) as pool:
        with stopped_at(server, reader, "leaf_map_has_block", lookup(MIDDLE)) as answer:
            resized = pool.submit(resize, server, 64 << 20)
            session.run("DO SLEEP(3)")
            assert not resized.done()
        resized.result()
    assert numbers(answer.result()) == [(MIDDLE, 0)]
    resize(server, 32 << 20)
