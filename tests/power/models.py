"""Executions that must be impossible on POWER, one for each thing that a barrier is there for.

A model gives the first values of its variables, and what each thread does and sees:

    load x=a      reads a from x              lwsync, hwsync  those instructions
    store x=a     writes a to x               branch          a branch on the last value read
    rmw x=a>b     swaps a for b atomically    acquire         branch and isync, or lwsync

Each barrier must be needed, except one in brackets. A thread that starts with "name:" is part of
that operation in latches.cc, whose compiled code must take the same steps.
"""

from typing import NamedTuple


class Step(NamedTuple):
    kind: str
    variable: str = ""
    values: tuple = ()
    needed: bool = True


class Thread(NamedTuple):
    operation: str
    steps: list


def parse_step(text):
    kind, _, access = text.strip("()").partition(" ")
    variable, _, values = access.partition("=")
    return Step(kind, variable, tuple(values.split(">")), not text.startswith("("))


def parse_thread(text):
    operation, _, steps = text.rpartition(": ")
    return Thread(operation, [parse_step(step) for step in steps.split(", ")])


class Model:
    def __init__(self, start, *threads):
        self.start = dict(pair.split("=") for pair in start.split())
        self.threads = [parse_thread(thread) for thread in threads]


MUTEX = {
    "mutex: the next owner reads old data": Model(
        "owner=a data=old",
        "mutex_unlock: store data=new, lwsync, store owner=none",
        "mutex_lock: rmw owner=none>b, acquire, load data=old",
    ),
    "mutex: an owner reads the next owner's data": Model(
        "owner=a data=old",
        "mutex_unlock: load data=new, lwsync, store owner=none",
        "mutex_lock: rmw owner=none>b, branch, store data=new",
    ),
    "mutex: a wake-up is lost": Model(
        "owner=a sleepers=no",
        "mutex_unlock: store owner=none, hwsync, load sleepers=no",
        "mutex_wait: store sleepers=yes, hwsync, load owner=a",
    ),
    # The lwsync is that of the event's own mutex.
    "mutex: an earlier wake-up clears a new waiter's flag": Model(
        "owner=a sleepers=yes signals=0",
        "store sleepers=no, lwsync, store signals=1",
        "mutex_unlock: store owner=none, hwsync, load sleepers=no",
        "mutex_wait: load signals=1, branch, store sleepers=yes, hwsync, load owner=a",
    ),
}

RW_LOCK = {
    **{
        f"rw-lock: {lock} after {held}_unlock reads old data": Model(
            "word=held data=old",
            f"{held}_unlock: store data=new, lwsync, rmw word=held>free",
            f"{lock}: rmw word=free>taken, acquire, load data=old",
        )
        for held, lock in [
            ("x", "s_lock"),
            ("x", "x_lock"),
            ("x", "x_lock_nowait"),
            ("sx", "sx_lock"),
            ("s", "x_lock"),
        ]
    },
    "rw-lock: a reader reads the next writer's data": Model(
        "word=s data=old",
        "s_unlock: load data=new, lwsync, rmw word=s>free",
        "x_lock: rmw word=free>x, branch, store data=new",
    ),
    "rw-lock: a writer overtakes the readers that it waited for": Model(
        "word=two data=old",
        "s_unlock: store data=new, lwsync, rmw word=two_and_x>one_and_x",
        "s_unlock: rmw word=one_and_x>x",
        "x_lock_after_reader: rmw word=two>two_and_x, (acquire), load word=x, acquire, "
        "load data=old",
    ),
    **{
        f"rw-lock: {held}_unlock loses the wake-up of {wait}": Model(
            "word=held waiters=no",
            f"{held}_unlock: rmw word=held>free, hwsync, load waiters=no",
            f"{wait}: rmw waiters=no>yes, hwsync, load word=held",
        )
        for held, wait in [("x", "s_wait"), ("x", "x_wait"), ("sx", "sx_wait")]
    },
    "rw-lock: a waiter that finds the flag set is not woken": Model(
        "word=x waiters=no",
        "rmw waiters=no>yes",
        "x_unlock: rmw word=x>free, hwsync, load waiters=no",
        "s_wait: load waiters=yes, hwsync, load word=x",
    ),
    # Both barriers are those of the event's own mutex.
    "rw-lock: a writer sleeps after the last reader's signal": Model(
        "word=one_and_x signals=0",
        "rmw word=one_and_x>x, lwsync, store signals=1",
        "load signals=1, acquire, load word=one_and_x",
    ),
    "rw-lock: the next writer finds the recursion flag set": Model(
        "word=x recursive=yes",
        "x_unlock: store recursive=no, lwsync, rmw word=x>free",
        "x_lock: rmw word=free>x, acquire, load recursive=yes",
    ),
    "rw-lock: the deadlock detector blames a reader that has left": Model(
        "word=two readers=both",
        "s_unlock: rmw readers=both>other, lwsync, rmw word=two>one",
        "load word=one, acquire, load readers=both",
    ),
}

# test_power_codegen.py finds the barriers of these two groups in the compiled code.
ORDER_PATCHES = {
    "order-commit-ticket: an increment is lost": Model(
        "ticket=free count=0",
        "rmw ticket=free>used, store count=1, (lwsync), store ticket=free",
        "load ticket=free, (acquire), (lwsync), rmw ticket=free>used, acquire, load count=0",
    ),
    "order-collation-ready: half-built tables are used": Model(
        "state=loading tables=empty",
        "store tables=built, lwsync, rmw state=loading>ready",
        "load state=ready, acquire, load tables=empty",
    ),
    "order-page-read: the frame's old page is read": Model(
        "io_fix=read frame=old",
        "store frame=new, lwsync, store io_fix=none",
        "load io_fix=none, acquire, load frame=old",
    ),
    "order-rcu-lock: the writer misses a reader of the old object": Model(
        "count=0 pointer=old",
        "rmw count=0>1, hwsync, load pointer=old",
        "(lwsync), rmw pointer=old>new, hwsync, load count=0",
    ),
    "order-rcu-lock: a reader reads after it has left": Model(
        "count=1 object=whole",
        "load object=freed, lwsync, rmw count=1>0",
        "load count=0, branch, store object=freed",
    ),
    "order-shared-spin-lock: a reader and the writer both enter": Model(
        "shared=0 exclusive=no",
        "rmw shared=0>1, (hwsync), load exclusive=no",
        "(hwsync), rmw exclusive=no>yes, (acquire), hwsync, load shared=0",
    ),
    "order-pfs-lock: a half-edited record passes as stable": Model(
        "state=allocated record=old",
        "(hwsync), store state=dirty, lwsync, store record=new",
        "load record=new, (hwsync), load state=allocated",
    ),
    "order-hash-purgatory: a search uses an overwritten key": Model(
        "link=node key=whole",
        "rmw link=node>next, (acquire), lwsync, store key=purgatory",
        "load key=purgatory, lwsync, load link=node",
    ),
}

LIGHT_PATCHES = {
    "light-hash-search: a node is freed while it is being pinned": Model(
        "pin=none link=node",
        "store pin=node, hwsync, load link=node",
        "rmw link=node>next, hwsync, load pin=none",
    ),
    "light-hash-search: the scan misses a pin that moves up": Model(
        "low=node high=none",
        "store high=node, lwsync, store low=next",
        "load low=next, acquire, load high=none",
    ),
    "light-hash-search: a node is read after its pin has gone": Model(
        "pin=node key=whole",
        "load key=freed, lwsync, store pin=none",
        "load pin=none, branch, store key=freed",
    ),
    "light-hash-search: a half-built node is read": Model(
        "link=next key=empty",
        "store key=set, lwsync, rmw link=next>node",
        "load link=node, acquire, load key=empty",
    ),
    "light-published: an instrument or bucket is used before it is built": Model(
        "count=0 entry=empty",
        "store entry=built, lwsync, rmw count=0>1",
        "load count=1, acquire, load entry=empty",
    ),
    "light-published: a deleted tablespace has its old version": Model(
        "version=0 deleted=no",
        "rmw version=0>1, lwsync, store deleted=yes",
        "load deleted=yes, acquire, load version=0",
    ),
    "light-pfs-lock: a record is shown before it is filled": Model(
        "state=dirty record=old",
        "store record=new, lwsync, store state=allocated",
        "load state=allocated, acquire, load record=old",
    ),
    "light-pfs-lock: a half-edited record passes as stable": Model(
        "state=allocated record=old",
        "store state=dirty, lwsync, store record=new",
        "load record=new, lwsync, load state=allocated",
    ),
    "light-pfs-lock: the next owner's edit passes as the last one's record": Model(
        "state=allocated record=old",
        "store state=free",
        "load state=free, (acquire), lwsync, rmw state=free>dirty, store record=new",
        "load record=new, lwsync, load state=allocated",
    ),
    # Both barriers are the latch's own.
    "light-kill-poll: an earlier KILL is missed": Model(
        "killed=no latch=held",
        "store killed=yes, lwsync, store latch=free",
        "rmw latch=free>taken, acquire, load killed=no",
    ),
}

# Where a variable is named after a mutex, the barriers around it are that mutex's own.
SCALE_PATCHES = {
    "per-cpu: a part is used before it is built": Model(
        "slot=none part=empty",
        "store part=built, lwsync, store slot=part",
        "load slot=part, acquire, load part=empty",
    ),
    "per-cpu: a part that a visit missed does not see the visitor's flag": Model(
        "flag=clear growth_mutex=held slot=none",
        "store flag=set, lwsync, store growth_mutex=free",
        "rmw growth_mutex=free>taken, (acquire), (lwsync), store slot=part",
        "load slot=part, acquire, load flag=clear",
    ),
    "parked-locks: a lock is parked after its recall": Model(
        "obtrusive=no cpu_mutex=held",
        "rmw obtrusive=no>yes, lwsync, store cpu_mutex=free",
        "rmw cpu_mutex=free>taken, acquire, load obtrusive=no",
    ),
    "parked-tables: an outdated table is parked once parking resumes": Model(
        "version=current recalled=yes",
        "store version=old, lwsync, store recalled=no",
        "load recalled=no, acquire, load version=current",
    ),
    "shared-snapshot: a reader takes old ids for the new version": Model(
        "version=odd ids=old",
        "store ids=new, lwsync, store version=even",
        "load version=even, acquire, load ids=old",
    ),
    "shared-snapshot: a reader takes new ids for the old version": Model(
        "version=even ids=old",
        "store version=odd, lwsync, store ids=new",
        "load ids=new, lwsync, load version=even",
    ),
    "shared-snapshot: a view lets purge pass a commit that it does not see": Model(
        "version=old first_unfinished=old",
        "store version=new, lwsync, store first_unfinished=new",
        "load first_unfinished=new, acquire, load version=old",
    ),
    "shared-snapshot: a view that purge found closed opens on an older state": Model(
        "version=old view_mutex=held",
        "store version=new",
        "load version=new, lwsync, store view_mutex=free",
        "rmw view_mutex=free>taken, acquire, load version=old",
    ),
    "leaf-map: a half-built copy is searched": Model(
        "slot=none keys=empty",
        "store keys=copied, lwsync, rmw slot=none>copy",
        "load slot=copy, acquire, load keys=empty",
    ),
    "leaf-map: a search finds a copy after the wait for searches": Model(
        "slot=copy cpu_mutex=held",
        "rmw slot=copy>none, lwsync, store cpu_mutex=free",
        "rmw cpu_mutex=free>taken, acquire, load slot=copy",
    ),
    "leaf-map: a copy is read after it is freed": Model(
        "keys=whole cpu_mutex=held",
        "load keys=freed, lwsync, store cpu_mutex=free",
        "rmw cpu_mutex=free>taken, branch, store keys=freed",
    ),
    "leaf-map: an evicted block passes as a leaf": Model(
        "clock=old block_mutex=held",
        "store clock=new, lwsync, store block_mutex=free",
        "rmw block_mutex=free>taken, acquire, load clock=old",
    ),
}

MODELS = {**MUTEX, **RW_LOCK, **ORDER_PATCHES, **LIGHT_PATCHES, **SCALE_PATCHES}
