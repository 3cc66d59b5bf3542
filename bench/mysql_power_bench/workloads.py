"""The workloads, each as sysbench runs it and as the load generator does."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from . import paths, sbtest, shop
from .plan import Case, Dataset
from .statements import BEGIN, COMMIT, Event, Statement, Table

_LIST_SIZE = 100


@dataclass(frozen=True)
class Workload:
    sysbench: tuple[str, ...]  # The script and its options. Empty if sysbench has none.
    events: list[Event]
    tables: list[Table]
    writes: bool
    deletes: bool  # It leaves rows missing.

    @property
    def statements(self) -> int:
        return sum(map(len, self.events))


def _catalogue(rows: int, range_size: int) -> dict[str, Workload]:
    def oltp(script: str, event: Event, *options: str) -> Workload:
        writes = any(statement.answer == "changed_rows" for statement in event)
        tables = [sbtest.table(rows)]
        return Workload((script, *options), [event], tables, writes, event == [sbtest.DELETE])

    def own(statement: Statement) -> Workload:
        return Workload((), [[statement]], [sbtest.table(rows)], writes=False, deletes=False)

    reads, writes = sbtest.reads(rows, range_size), sbtest.writes(rows)
    ranges = f"--range-size={range_size}"
    in_list = str(paths.BENCH / "lua/in_list.lua")
    first_hot = rows // 2 + 1
    hot = min(_LIST_SIZE, rows - rows // 2)
    update_one = replace(sbtest.UPDATE_NON_INDEX, keys="fixed", first_row=1)
    return {
        "point_select": oltp("oltp_point_select", [sbtest.point_select()]),
        "lookups": Workload((), shop.EVENTS, shop.TABLES, writes=False, deletes=False),
        "random_points": oltp(in_list, [sbtest.select_list(_LIST_SIZE)]),
        "hot_points": oltp(
            in_list,
            [sbtest.select_list(hot, first_hot)],
            f"--list-size={hot}",
            f"--first-id={first_hot}",
        ),
        "join": own(sbtest.join(range_size)),
        "table_scan": own(sbtest.table_scan(range_size)),
        "read_only": oltp("oltp_read_only", [BEGIN, *reads, COMMIT], ranges),
        "read_write": oltp("oltp_read_write", [BEGIN, *reads, *writes, COMMIT], ranges),
        "write_only": oltp("oltp_write_only", [BEGIN, *writes, COMMIT]),
        "update_index": oltp("oltp_update_index", [sbtest.UPDATE_INDEX]),
        "update_non_index": oltp("oltp_update_non_index", [sbtest.UPDATE_NON_INDEX]),
        "update_one": oltp("oltp_update_non_index", [update_one], "--table-size=1"),
        "update_inlist": oltp(in_list, [sbtest.update_list(_LIST_SIZE)], "--update=on"),
        "insert": oltp("oltp_insert", [sbtest.insert(rows)]),
        "delete": oltp("oltp_delete", [sbtest.DELETE]),
    }


NAMES = tuple(_catalogue(1, 1))


def of(case: Case, dataset: Dataset) -> Workload:
    return _catalogue(dataset.rows, case.range_size)[case.workload]


def tables_of(cases: Iterable[Case], dataset: Dataset) -> list[Table]:
    return list(dict.fromkeys(table for case in cases for table in of(case, dataset).tables))


def table_names(cases: Iterable[Case], dataset: Dataset) -> list[str]:
    numbers = range(1, dataset.tables + 1)
    return [table.name.format(table=n) for table in tables_of(cases, dataset) for n in numbers]


def prepared_statements(case: Case, dataset: Dataset) -> int:
    """At most this many are open at once."""
    if case.protocol != "prepared":
        return 0
    return case.connections * dataset.tables * of(case, dataset).statements
