"""Seeded statements with a ? for each value."""

from typing import NamedTuple

from wire import Unsigned

from .tables import Column, Table

HINTS = ["NO_INDEX({} u0)", "INDEX({} u1)", "JOIN_ORDER({}, absent)", "MAX_EXECUTION_TIME(99999)"]
HINTS += ["SET_VAR(sql_select_limit = 1)", "absent"]
LIMIT = Column("limit", "INT", [0, 1, 1, 2, 5, 1000])


class Shape(NamedTuple):
    template: str
    table: Table
    slots: list  # The column that each value is for.

    def values(self, random):
        row, values = random.choice(self.table.rows), {}
        for position, column in enumerate(self.slots):
            value = random.choice(column.values)
            if column.name in row and random.random() < 0.75:
                value = row[column.name]
                if column in self.slots[:position]:  # The end of a range, or more of a list.
                    value = random.choice(self.table.rows)[column.name]
                    if self.table.name != "t":
                        value = row[column.name] + random.choice([-1, 0, 1, 2, 5, 9, 20, 99])
            values[position] = value
        return [Unsigned(v) if isinstance(v, int) and v >= 2**63 else v for v in values.values()]


class Shapes:
    """Makes statements about one table. `oddity` is the chance that a clause is unusual."""

    def __init__(self, random, table, oddity):
        self.random, self.table, self.oddity = random, table, oddity
        self.number, self.text = table.number.name, table.text.name

    def _mostly(self, usual, *others):
        return usual if self.random.random() >= self.oddity else self.random.choice(others)

    def _shape(self, parts, slots):
        template = " ".join(part for part in parts if part)
        template = self._mostly(template, template.lower(), template.replace(" ", "\t "))
        return Shape(template, self.table, slots)

    def _key_condition(self):
        random = self.random
        key = random.choice(self.table.keys)
        key = self._mostly(key, key[:1], [*key, self.table.number], [*key, key[0]])
        key = random.sample(key, len(key))
        forms = ["{}=?", "{} = ?", "? = {}", "`{}`=?"]
        terms = [self._mostly(random.choice(forms), "{} <=> ?", "{} = -?") for _ in key]
        terms = [term.format(column.name) for term, column in zip(terms, key)]
        return self._mostly(" AND ", " AND ", " && ", " OR ").join(terms), key

    def _range_condition(self):
        random = self.random
        key = self.table.keys[-1]
        *equal, column = key[: random.randint(1, len(key))]
        forms = ["{0} BETWEEN ? AND ?"] * 4 + ["{0} >= ? AND {0} < ?", "{0} > ? AND ? >= {0}"]
        forms += [f"{{0}} IN ({', '.join('?' * random.choice([1, 2, 3, 10]))})"] * 3
        if self.table.name != "fixed.deep":
            forms += ["{0} < ?", "{0} >= ?", "{0} > ?", "{0} <= ?"]
        form = self._mostly(random.choice(forms), "{0} IN (?, NULL)", "{0} = ? OR {0} = ?")
        terms = [*(f"{each.name} = ?" for each in equal), form.format(column.name)]
        terms += self._mostly([], [f"{self.number} > 3"], [f"{self.text} <> 'a'"])
        return " AND ".join(terms), equal + [column] * form.count("?")

    def _columns(self):
        some = ", ".join(self.random.choices(self.table.readable, k=self.random.randint(1, 3)))
        everything = some if self.table.name == "fixed.deep" else "*"
        key = ", ".join(column.name for column in self.table.keys[0])
        return self.random.choice([self.text, everything, key, some])

    def _select(self, selected, condition, slots, tail):
        name = self.table.name
        unusual = [f"{self.text} AS `größe`", f"{self.number} + 1", "COUNT(*)", "007, 'a'", "?"]
        unusual += [f"{self.text} AS 'x1'", "mysql_query_attribute_string('tag')", "absent"]
        selected = self._mostly(selected, *unusual)
        hints = [f"/*+ {hint.format(name.split('.')[-1])} */" for hint in HINTS]
        modifier = self._mostly("", "SQL_CALC_FOUND_ROWS", "HIGH_PRIORITY", "/* 5 */", *hints)
        sources = [f"{name} AS a1", f"{name} FORCE INDEX (PRIMARY)", f"{name} USE INDEX ()"]
        sources += ["v", "d.t"] if name == "t" else ["w", "d.s", "e.s"] if name == "s" else []
        tail = self._mostly(
            tail,
            *["LIMIT 0", "LIMIT 1, 1", "LIMIT ?", "ORDER BY 1", "HAVING 0", "INTO @a"],
            *["FOR UPDATE NOWAIT", "FOR SHARE SKIP LOCKED"],
        )
        parts = ["SELECT", modifier, selected, "FROM", self._mostly(name, *sources), "WHERE"]
        slots = [self.table.number] * (selected == "?") + slots + [LIMIT] * ("?" in tail)
        return self._shape([*parts, condition, tail], slots)

    def lookup(self):
        tail = self.random.choice(["", "", "", "", "LIMIT 1"])
        return self._select(self._columns(), *self._key_condition(), tail)

    def locking_lookup(self):
        tail = self.random.choice(["FOR UPDATE", "FOR SHARE", "LOCK IN SHARE MODE"])
        return self._select(self._columns(), *self._key_condition(), tail)

    def range(self):
        number, text, key = self.number, self.text, self.table.keys[-1][0].name
        sums = [f"SUM({number})"] * 3 + ["COUNT(*)", f"COUNT({text}), SUM({key})"]
        sums += [f"MIN({key}), MAX({number})", f"AVG({number})", f"COUNT(DISTINCT {text})"]
        orders = [text, text, f"{text} DESC", key, f"{key} DESC", f"{number}, {key}"]
        limit = self.random.choice(["", "", "", " LIMIT 3", " LIMIT ?"])
        selected, tail = self.random.choice(
            [
                (self._columns(), limit.strip()),
                (self.random.choice(sums), ""),
                (self._columns(), f"ORDER BY {self.random.choice(orders)}{limit}"),
                (f"DISTINCT {text}", self.random.choice([f"ORDER BY {text}"] * 2 + [""])),
            ]
        )
        return self._select(selected, *self._range_condition(), tail)

    def _write(self, head, slots):
        condition, key = self._mostly(self._key_condition, self._range_condition)()
        return self._shape([head, "WHERE", condition, self._mostly("", "LIMIT 1")], slots + key)

    def update(self):
        table, number, text = self.table, self.number, self.text
        change, slots = self.random.choice(
            [
                (f"{number}={number}+1", []),
                (f"{text}=?", [table.text]),
                (f"{number} = ?, {text} = ?", [table.number, table.text]),
                (f"{number} = {number} - ?", [table.number]),
            ]
        )
        key = table.keys[-1][0]
        change, slots = self._mostly(
            (change, slots), (f"{key.name} = ?", [key]), (f"{number} = DEFAULT", [])
        )
        verb = self._mostly("UPDATE", "UPDATE IGNORE")
        return self._write(f"{verb} {table.name} SET {change}", slots)

    def delete(self):
        return self._write(f"{self._mostly('DELETE', 'DELETE IGNORE')} FROM {self.table.name}", [])

    def insert(self):
        table = self.table
        keys = {column.name: column for key in table.keys for column in key}
        slots = [*self._mostly(keys.values(), []), table.number, table.text]
        rows = self._mostly(1, 2)
        parts = [
            self._mostly("INSERT", "INSERT IGNORE", "REPLACE"),
            f"INTO {table.name} ({', '.join(column.name for column in slots)}) VALUES",
            ", ".join([f"({', '.join('?' * len(slots))})"] * rows),
            self._mostly("", f"ON DUPLICATE KEY UPDATE {self.number} = 9"),
        ]
        return self._shape(parts, slots * rows)
