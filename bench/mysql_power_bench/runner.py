"""Carries out a plan: makes the servers, loads them, and measures them in turn."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pymysql

from . import capacity, processes, syscalls, targets, tls, workloads
from .driver import Driver, Turn
from .errors import BenchError
from .native import Native
from .plan import Case, Plan, ServerSpec
from .progress import say
from .results import Run, Sample, Series, ServerState
from .server import ServerError
from .sysbench import Sysbench
from .targets import Target
from .topology import Topology
from .tuning import Tuner, Tuning

DRIVERS: dict[str, Callable[[Plan, Path], Driver]] = {"sysbench": Sysbench, "native": Native}

_DELETABLE = 0.5  # The share of the rows that all turns of a run may try to delete


def measure(plan: Plan, run: Run, save: Callable[[], None]) -> None:
    """Add the cases that `run` lacks to it, and call `save` after each."""
    capacity.check(plan)
    done = {(series.case, series.connections) for series in run.series}
    with ExitStack() as cleanup:
        runner = _Runner(plan, cleanup)
        run.driver = runner.driver.version
        runner.set_up()
        for number, case in enumerate(plan.cases, 1):
            if len(plan.cases) > 1:
                say(f"[{number}/{len(plan.cases)}] {case.name}, {case.connections} clients")
            if (case.name, case.connections) in done:
                runner.replay(case)
                continue
            series, states = runner.measure(case), runner.states()
            run.series += series
            run.servers = states
            run.complete = number == len(plan.cases)
            save()


class _Runner:
    def __init__(self, plan: Plan, cleanup: ExitStack) -> None:
        self._plan = plan
        self._cleanup = cleanup
        self._syscall_tool = syscalls.choose_tool() if plan.count_syscalls else None
        self._tuner = cleanup.enter_context(Tuner())
        self._folder = cleanup.enter_context(processes.scratch_directory())
        self._targets: dict[str, Target] = {}
        self.driver = DRIVERS[plan.driver](plan, self._folder)

    def set_up(self) -> None:
        plan = self._plan
        if "tls" in plan.transports:
            tls.make_certificate(self._folder)
        # All start before any is loaded, so that a mistyped option shows early.
        for spec in plan.servers:
            self._tuner.apply(spec.tuning if isinstance(spec, ServerSpec) else Tuning())
            placement = Topology.read().place(plan.pinning, plan.connections)
            target = self._targets[spec.name] = targets.make(spec, plan, placement, self._folder)
            with blaming(target, check_alive=False):
                target.start(self._cleanup)
        for name in self._targets:
            with self._using(name) as target:
                target.load(self.driver)

    def measure(self, case: Case) -> list[Series]:
        plan = self._plan
        series, events = {}, {}
        for name, account in plan.order(0):
            with self._using(name) as target:
                target.get_ready(case)
                threads = self.driver.threads(case, target.placement)
                series[name, account] = Series(
                    case.name, case.connections, name, account, threads, case.rate
                )
        for name, account in series:
            with self._using(name) as target:
                events[name] = self._warm_up(target, case, account)

        started = time.monotonic()
        for done in range(1, plan.rounds + 1):
            for name, account in plan.order(done - 1):
                with self._using(name) as target:
                    turn = self._turn(target, case, account, done, plan.seconds, events[name])
                    series[name, account].samples.append(self._take(target, turn))
            left = (time.monotonic() - started) / done * (plan.rounds - done)
            rates = "  ".join(
                f"{self._label(*key)} {entry.samples[-1].totals.qps:,.0f}"
                for key, entry in series.items()
            )
            say(f"round {done}/{plan.rounds}, {left:.0f} s left: {rates}")

        for (name, account), entry in series.items():
            with self._using(name) as target:
                entry.resident_bytes = target.resident_bytes()
                if self._syscall_tool and target.pid:
                    say(f"{self._label(name, account)}: counting system calls")
                    turn = self._turn(target, case, account, plan.rounds + 1, syscalls.SECONDS)
                    entry.syscalls = syscalls.count(
                        self._syscall_tool, self.driver, turn, self._folder
                    )
        return list(series.values())

    def replay(self, case: Case) -> None:
        """Give fresh tables the wear of a case that an earlier, interrupted run measured."""
        plan = self._plan
        if not workloads.of(case, plan.dataset).writes:
            return
        for number in range(plan.rounds + 1 if self._event_limit(case) else 1):
            for name, account in plan.order(0):
                with self._using(name) as target:
                    target.get_ready(case)
                    self._take(target, self._turn(target, case, account, number, plan.seconds))

    def states(self) -> dict[str, ServerState]:
        states = {}
        for name, target in self._targets.items():
            with blaming(target):
                states[name] = target.state()
        return states

    def _warm_up(self, target: Target, case: Case, account: str) -> int:
        """Returns the number of events after which a turn must end, or 0."""
        plan = self._plan
        say(f"{self._label(target.name, account)}: warming up")
        totals = self._take(
            target, self._turn(target, case, account, 0, plan.warmup_seconds)
        ).totals
        if not (self.driver.counts_whole_seconds and plan.seconds % 1):
            return 0
        return max(case.connections, round(plan.seconds * totals.events / totals.seconds))

    def _turn(
        self, target: Target, case: Case, account: str, number: int, seconds: float, events: int = 0
    ) -> Turn:
        plan = self._plan
        # Every server gets the same keys in a round, and never the same ones twice.
        position = plan.cases.index(case) * len(plan.accounts) + plan.accounts.index(account)
        return Turn(
            case,
            target.login(account, case.transport),
            target.placement,
            target.pid,
            seconds,
            events=min(filter(None, (events, self._event_limit(case))), default=0),
            seed=1 + position * (plan.rounds + 2) + number,
            echo=isinstance(target, targets.Echo),
        )

    def _take(self, target: Target, turn: Turn) -> Sample:
        sample = self.driver.run(turn)
        if workloads.of(turn.case, self._plan.dataset).writes:
            target.settle(at_most=turn.seconds)
        return sample

    def _event_limit(self, case: Case) -> int:
        """Unlimited deletes would empty the tables, the faster server's first."""
        plan = self._plan
        if not workloads.of(case, plan.dataset).deletes:
            return 0
        cases = sum(workloads.of(each, plan.dataset).deletes for each in plan.cases)
        turns = cases * len(plan.accounts) * (plan.rounds + 1)
        return max(1, int(_DELETABLE * plan.dataset.tables * plan.dataset.rows / turns))

    def _label(self, server: str, account: str) -> str:
        return f"{server}:{account}" if len(self._plan.accounts) > 1 else server

    @contextmanager
    def _using(self, name: str) -> Iterator[Target]:
        target = self._targets[name]
        self._tuner.apply(target.tuning)
        with blaming(target):
            yield target


@contextmanager
def blaming(target: Target, check_alive: bool = True) -> Iterator[None]:
    """Name the server in any failure. If it has died, that is the cause to report."""
    try:
        yield
    # PyMySQL raises RuntimeError for a kind of login that it cannot do.
    except (BenchError, OSError, RuntimeError, psutil.Error, pymysql.Error) as error:
        cause: Exception = error
        if check_alive:
            try:
                target.check_alive()
            except ServerError as death:
                cause = death
        raise BenchError(f"{target.name}: {cause}") from error
