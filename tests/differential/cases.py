"""Makes a script from a seed: a few shapes, repeated with other values while the world changes.

Connection a runs the shapes, and b is root. A scene leaves no lock behind, so nothing has to wait.
"""

import re
from random import Random

from wire import CAPABILITIES

from . import literals, tables, world
from .script import Recorder, count_statements
from .shapes import Shapes

STATEMENTS_PER_CASE = 400
SPELLINGS = [literals.literal] * 8 + [literals.quoted, literals.hexadecimal]


def random_script(seed):
    return Case(Random(seed)).write()


class Case:
    def __init__(self, random):
        self.random = random
        self.steps = []
        self.a, self.b = Recorder("a", self.steps), Recorder("b", self.steps)
        self.user = random.choice(["root", "app", "app"])
        self.oddity = random.choice([0.03, 0.15, 0.3])
        self.odd, self.plain = tables.odd_table(random), tables.plain_table(random)
        oddity = random.choice([0, 0.04, 0.12])
        odd, plain, deep = (
            Shapes(random, table, oddity)
            for table in (self.odd, self.plain, tables.deep_table(random))
        )
        self.deep_lookup = deep.lookup()
        lookups = [Shapes(random, table, oddity=0).lookup() for table in (self.odd, self.plain)]
        lookups += [odd.lookup(), odd.lookup(), plain.lookup(), self.deep_lookup]
        self.reads = [
            *lookups,
            *(shapes.range() for shapes in (odd, plain, plain, plain, deep)),
        ]
        self.writes = [
            shape
            for shapes in (plain, random.choice([odd, plain]))
            for shape in (shapes.update(), shapes.delete(), shapes.insert())
        ]
        self.writes += [plain.update(), random.choice([odd, plain]).locking_lookup()]
        self.favourites = random.choice([lookups[:2] * 2 + lookups, self.reads + self.writes])

    def chance(self, probability):
        return self.random.random() < probability

    def write(self):
        self.set_up()
        scenes = {
            self.repeat: 4,
            self.change_setting: 6,
            self.change_names: 2,
            self.transact: 4,
            self.take_detour: 4,
            self.change_table: 3,
            self.recreate_table: 0.5,
            self.watch_other_writer: 2,
            self.administer: 1.5,
            self.send_command: 2,
            self.expire_password: 0.4,
            self.limit_queries: 0.2,
            self.rebuild_under_snapshot: 0.4,
            self.crowd_cache: 0.1,
        }
        while count_statements(self.steps) < STATEMENTS_PER_CASE:
            self.focus = self.random.choice(self.favourites)
            self.as_text = self.chance(0.55)
            self.spell = self.random.choice(SPELLINGS)
            self.burst()
            [scene] = self.random.choices(list(scenes), scenes.values())
            scene()
            self.burst()
            if self.chance(0.6):
                self.a.status()
        self.b.run("CHECKSUM TABLE s, e.s", "TABLE t")
        return self.steps

    def set_up(self):
        random, b = self.random, self.b
        # Shortcuts may step aside for instruments and logs, so many cases have none.
        if self.chance(0.5):
            b.instrument(random.choice(world.CONSUMERS))
        b.run(*self.odd.setup, *self.plain.setup)
        b.run("CREATE VIEW v AS SELECT * FROM t", "CREATE VIEW w AS SELECT * FROM s")
        b.run(
            "CREATE TABLE e.s (c VARCHAR(20), pad INT, k BIGINT, id BIGINT PRIMARY KEY) "
            "SELECT 'in e' AS c, 0 AS pad, k + 100 AS k, id FROM s LIMIT 30",
            "CREATE PROCEDURE look(n INT) SELECT c FROM s WHERE id = n",
        )
        b.run("ANALYZE TABLE s, t, e.s")
        b.run(*random.sample(world.LOGS, random.choice([0, 0, 1, 2])))
        capabilities = [name for name in CAPABILITIES if self.chance(0.6)]
        if "deprecate_eof" not in capabilities and "optional_metadata" in capabilities:
            capabilities.remove("optional_metadata")
        self.capabilities = capabilities
        self.a.connect(self.user, capabilities, random.choice(["socket"] * 6 + ["tcp", "tls"]))
        if self.user == "app" and self.chance(0.4):
            self.a.query("SET ROLE reader")

    def send(self, session, shape, as_text):
        random = self.random
        values = shape.values(random)
        options = {"attributes": {"tag": random.choice(["x", 7])}} if self.chance(0.03) else {}
        odd = random.randrange(len(values)) if values and self.chance(self.oddity) else None
        if as_text:
            words = list(map(self.spell, values))
            if odd is not None:
                words[odd] = literals.odd_literal(random, values[odd])
            text = shape.template.replace("?", "{}").format(*words)
            if self.chance(self.oddity / 2):
                text = random.choice(literals.WRAPPINGS).format(text)
            # Whatever a first sight of this text leaves behind, a second one finds.
            for _ in range(1 + (odd is not None and self.chance(0.3))):
                session.query(literals.for_wire(text), **options)
            return
        if odd is not None:
            values[odd] = literals.odd_parameter(random, values[odd])
        if self.chance(0.02):
            session.cursor(shape.template, *values)
        else:
            session.execute(shape.template, *values, **options)

    def burst(self, others=None):
        """Mostly the statement in focus, so that it runs on both sides of each change."""
        random = self.random
        others = others or self.reads + self.writes
        for _ in range(random.randint(2, 5)):
            if self.chance(0.8):
                self.send(self.a, self.focus, self.as_text)
            else:
                self.send(self.a, random.choice(others), self.chance(0.5))
            if self.chance(0.08):
                self.a.query(random.choice(world.AFTERMATH))

    def focus_on_read(self):
        if self.focus in self.writes:
            self.focus = self.random.choice(self.reads)
            self.burst(self.reads)

    def interleave(self, session, statements, others=None):
        table = self.odd if self.focus.table is self.odd else self.plain
        names = {"t": table.name, "key": table.keys[-1][0].name}
        names |= {"number": table.number.name, "text": table.text.name}
        for statement in statements:
            session.query(statement.format(**names))
            # An instant change drops the statistics, and InnoDB then samples pages at random.
            if statement.startswith("ALTER TABLE {t}") and "DISCARD" not in statement:
                session.query(f"ANALYZE TABLE {table.name}")
            self.burst(others)
            if self.chance(0.15):
                self.a.inspect()

    def repeat(self):
        for _ in range(3):
            self.burst()

    def change_setting(self):
        name, value = self.random.choice(world.SETTINGS)
        self.interleave(self.a, [f"SET {name} = {value}"])
        # The others would keep most shortcuts out of the rest of the case.
        may_stay = name.startswith(("session_track", "sql_mode", "character_set", "binlog"))
        if not (may_stay and self.chance(0.25)):
            self.a.query(f"SET {name} = DEFAULT")

    def change_names(self):
        self.interleave(self.a, [f"SET NAMES {self.random.choice(world.CHARACTER_SETS)}"])
        self.repeat()
        if self.chance(0.7):
            self.a.query("SET NAMES utf8mb4")

    def end_transaction(self):
        self.a.query(self.random.choice(["COMMIT", "COMMIT", "ROLLBACK"]))

    def transact(self):
        random = self.random
        if self.chance(0.3):
            level = random.choice(world.ISOLATION_LEVELS)
            self.a.query(f"SET SESSION TRANSACTION ISOLATION LEVEL {level}")
        start = random.choice(world.TRANSACTION_STARTS)
        prepared = self.chance(0.3)  # The server can prepare COMMIT, though not BEGIN.
        for _ in range(random.randint(1, 3)):
            self.a.run(*start)
            self.burst()
            self.interleave(
                self.a, random.choices(world.WITHIN_TRANSACTION, k=random.randint(0, 2))
            )
            if self.chance(0.5):
                self.a.inspect()
            self.a.execute("COMMIT") if prepared else self.end_transaction()
        if start[0].startswith(("SET autocommit", "SET completion_type")):
            self.a.run("SET autocommit = 1, completion_type = DEFAULT", "COMMIT")

    def take_detour(self):
        detour = self.random.choice(world.DETOURS)
        if "XA PREPARE 'x'" in detour:  # Its locks outlive it, so they must not be met again.
            self.interleave(self.a, detour[: detour.index("XA PREPARE 'x'")])
            self.a.query("XA PREPARE 'x'")
            self.focus = self.deep_lookup
            self.burst([self.focus])
            self.a.run(*detour[detour.index("XA PREPARE 'x'") + 1 :])
        else:
            self.interleave(self.a, detour)

    def change_table(self):
        session = self.random.choice([self.a, self.b, self.b])
        self.interleave(session, self.random.choice(world.TABLE_CHANGES))

    def recreate_table(self):
        is_odd = self.focus.table is self.odd
        new = (tables.odd_table if is_odd else tables.plain_table)(self.random)
        if self.chance(0.3):
            emptying = ["TRUNCATE {t}", "ALTER TABLE {t} DISCARD TABLESPACE"]
            self.interleave(self.b, [self.random.choice(emptying)])
        self.interleave(self.b, ["DROP TABLE {t}"])
        self.b.run(*new.setup, f"ANALYZE TABLE {new.name}")

    def watch_other_writer(self):
        random, a, b = self.random, self.a, self.b
        self.focus_on_read()
        level = random.choice(world.ISOLATION_LEVELS)
        a.query(f"SET SESSION TRANSACTION ISOLATION LEVEL {level}")
        # In a SERIALIZABLE transaction, reads would wait.
        if level != "SERIALIZABLE" and self.chance(0.6):
            a.query(random.choice(["BEGIN", "START TRANSACTION WITH CONSISTENT SNAPSHOT"]))
            self.reads_without_locks()
        table = self.odd if self.focus.table is self.odd else self.plain
        for _ in range(2):
            b.query("BEGIN")
            b.query(
                f"UPDATE IGNORE {table.name} SET {table.text.name} = '{len(self.steps)}' LIMIT 40"
            )
            for shape in random.choices(self.writes, k=3):
                self.send(b, shape, self.chance(0.5))
            self.reads_without_locks()
            b.query(random.choice(["COMMIT", "COMMIT", "ROLLBACK"]))
            self.reads_without_locks()
        self.end_transaction()

    def reads_without_locks(self):
        reads = [shape for shape in self.reads if not re.search("(?i)for\\s", shape.template)]
        if self.focus not in reads:
            self.focus = self.random.choice(reads)
        self.burst(reads)

    def administer(self):
        for statement in self.random.choice(world.ADMINISTRATION):
            self.interleave(self.b, [statement])
            # A session keeps its privileges on the current database, and its global ones.
            if self.chance(0.6):
                self.a.query(self.random.choice(["USE d", "SET ROLE NONE", "SET ROLE ALL"]))
                self.burst()
        self.a.use("d")

    def send_command(self):
        a, dice = self.a, self.random.randrange(6)
        if dice == 0:
            a.reset()
        elif dice == 1:
            a.change_user("guest")
            self.burst()
            self.interleave(a, ["SET ROLE reader"])
            a.change_user(self.user)
        elif dice == 2:
            a.change_user(self.user, self.random.choice(["e", ""]))
            self.burst()
            a.use("d")
        elif dice == 3:
            a.use("e")
            self.burst()
            a.use("d")
        elif dice == 4:
            a.allow_multi_statements(self.chance(0.6))
        else:
            a.deallocate(self.focus.template)

    def expire_password(self):
        if self.user == "app" and "expired_passwords" in self.capabilities:
            self.interleave(self.b, ["ALTER USER app PASSWORD EXPIRE"])
            self.a.change_user("app") if self.chance(0.5) else self.a.reset()
            self.burst()
            self.a.change_user("app")
            self.a.query("ALTER USER USER() IDENTIFIED BY ''")

    def limit_queries(self):
        for limit in (8, 0):
            self.b.run(f"ALTER USER app WITH MAX_QUERIES_PER_HOUR {limit}", "FLUSH USER_RESOURCES")
            self.a.change_user(self.user)
            self.repeat()

    def rebuild_under_snapshot(self):
        self.a.query("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        self.interleave(self.b, ["ALTER TABLE {t} FORCE"])
        self.end_transaction()

    def crowd_cache(self):
        for number in range(150):
            for key in (1, 2):
                self.a.query(f"SELECT c AS c{number} FROM s WHERE id = {key}")
