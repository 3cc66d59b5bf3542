"""Saves a run as JSON, with the evidence beside the figures."""

from __future__ import annotations

import json
import os
import platform
import re
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from . import paths
from .errors import BenchError
from .plan import Plan
from .runner import Measurements
from .summary import Summary

FORMAT_VERSION = 1

# Options and variables that hold a secret, as opposed to those that configure password rules.
_SECRET = r"[\w.-]*(?:password|pwd|secret|sst[_-]auth)"


def destination(requested: Path | None, scenario: str, started: datetime) -> Path:
    """Where to save. It is checked now, so that a long run is not lost at its end."""
    path = requested or paths.RESULTS / f"{scenario}-{started:%Y%m%d-%H%M%S}-{os.getpid()}.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BenchError(f"cannot make {path.parent}: {error.strerror}; see --output") from error
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BenchError(f"cannot write the file {path}; see --output")
    return path


def context(arguments: list[str], started: datetime, sysbench_version: str) -> dict[str, object]:
    """The circumstances of a run, as they are before it adds its own load."""
    model = re.search(r"^(?:model name|cpu)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return {
        "started": started.isoformat(timespec="seconds"),
        "command": ["bench/run", *arguments],
        "sysbench": sysbench_version,
        "machine": {
            "cpu": model[1] if model else None,
            "cpus": os.cpu_count(),
            "memory_bytes": psutil.virtual_memory().total,
            "platform": platform.platform(),
            "load_average": os.getloadavg()[0],
        },
    }


def save(
    path: Path, context: dict[str, object], plan: Plan, measurements: Measurements, summary: Summary
) -> None:
    document = {
        "format_version": FORMAT_VERSION,
        **context,
        "plan": asdict(plan),
        "summary": asdict(summary),
        **asdict(measurements),
    }
    path.write_text(json.dumps(_without_secrets(document), indent=1, default=str) + "\n")


def _without_secrets(value: Any) -> Any:
    """Ours never gets this far, but --server-option can bring in the user's."""
    if isinstance(value, dict):
        return {
            key: "***" if item and re.fullmatch(_SECRET, key) else _without_secrets(item)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [_without_secrets(item) for item in value]
    if isinstance(value, str):
        return re.sub(rf"(--{_SECRET}=).*", r"\1***", value)
    return value
