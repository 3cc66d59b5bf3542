"""What the harness's tests share."""

import subprocess
import time

from mysql_power_bench import paths

RUN = paths.BENCH / "run"


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def bench_run(*arguments, **options):
    done = subprocess.run([RUN, *arguments], capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr
    return done
