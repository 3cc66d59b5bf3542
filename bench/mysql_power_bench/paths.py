"""Where the harness finds and keeps things."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DIST = REPOSITORY / "dist"
RESULTS = REPOSITORY / "bench" / "results"
PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mysql-power", "peers")
