"""Where the harness finds and keeps things."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DIST = REPOSITORY / "dist"
BENCH = REPOSITORY / "bench"
RESULTS = BENCH / "results"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mysql-power")
PEERS = CACHE / "peers"
PROGRAMS = CACHE / "bench-programs"
SYSTEM = Path("/sys/devices/system")
