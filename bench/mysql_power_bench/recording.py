"""Runs a proposal, saves it case by case, and prints its report."""

from __future__ import annotations

import argparse
import os
import platform
import sys
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from . import capacity, doctor, markdown, planning, report, results, runner, summary, topology
from .errors import BenchError
from .planning import Proposal
from .progress import say
from .results import Run


def new_run(title: str, description: list[str], plan: dict[str, Any]) -> Run:
    """Notes the circumstances as they are before the run adds its own load."""
    return Run(
        title=title,
        description=description,
        started=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        command=["bench/run", *sys.argv[1:]],
        driver="",
        machine={
            "cpu": topology.cpu_model(),
            "cpus": os.cpu_count(),
            "memory_bytes": capacity.memory_bytes(),
            "platform": platform.platform(),
            "load_average": os.getloadavg()[0],
            "findings": {finding.subject: finding.state for finding in doctor.examine_host()},
        },
        plan=results.as_saved(plan),
    )


def save(path: Path, run: Run) -> None:
    results.save(path, run, asdict(summary.summarise(run)))


def show(path: Path, run: Run) -> None:
    print("\n" + markdown.render(report.compose(run, summary.summarise(run))), flush=True)
    say(f"Saved {path}")


def carry_out(options: argparse.Namespace, proposal: Proposal) -> None:
    plan = proposal.plan
    run = new_run(plan.title, planning.describe(plan), asdict(plan))
    run.notes, run.published = list(proposal.notes), proposal.published
    if options.resume:
        run = _resumed(options.resume, run)
    path = results.destination(options.resume or options.output, options.command)
    for line in [*run.description, *(f"Note: {note}" for note in run.notes)]:
        say(line)
    try:
        if not run.complete:
            say(f"The turns of the whole run take {planning.minutes(plan):.1f} minutes")
            runner.measure(plan, run, lambda: save(path, run))
    except BaseException:
        if run.series and not run.complete:
            say(f"To go on, repeat the command without --output and with --resume {path}")
        raise
    show(path, run)


def _resumed(path: Path, fresh: Run) -> Run:
    run = results.load(path)
    differences = [key for key in fresh.plan if fresh.plan[key] != run.plan.get(key)]
    differences += [k for k in ("cpu", "cpus", "platform") if fresh.machine[k] != run.machine[k]]
    if differences:
        raise BenchError(
            f"{path} differs from this run in {', '.join(differences)}. "
            f"It came from: {' '.join(run.command)}"
        )
    if not run.complete:
        run.notes.append(
            f"resumed at {fresh.started} on newly loaded tables, after an unmeasured turn of each "
            "finished case that writes."
        )
    return run
