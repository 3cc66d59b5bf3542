"""A read writes to almost no cache line that another CPU uses."""

import json
import subprocess

import pytest
from conftest import BASEDIR, REFERENCE, ROOT, full_only

from mysql_power_bench.accounts import KINDS

pytestmark = full_only
PROTOCOLS = "--protocol=prepared --protocol=text"
ACCOUNTS = " ".join(f"--account={kind}" for kind in KINDS)


@pytest.fixture
def count(tmp_path, report):
    def run(*arguments, server=BASEDIR):
        """Transfers for each query, and the lines that all of them write, for each case."""
        output = tmp_path / "counts.json"
        command = [ROOT / "bench/run", "contention", "--performance-schema", f"--output={output}"]
        subprocess.run([*command, f"--server=it={server}", *arguments], check=True)
        for case in json.loads(output.read_text())["counts"]:
            tally, queries = case["tally"], case["queries"]
            transfers = tally["connections"]["transfers"] / queries
            report(f"{case['case']['name']}, {case['account']}: {transfers:.1f}")
            lines = (line for line in tally["lines"] if line["writing_turns"] >= 0.99 * queries)
            yield transfers, [line["data"] for line in lines]

    return lambda *arguments, **options: list(run(*arguments, **options))


@pytest.mark.parametrize(
    ("most", "arguments"),
    [
        (8, f"{PROTOCOLS} {ACCOUNTS}"),
        (8, f"{PROTOCOLS} --tables=8 --connections=4,192"),
        (8, "--rows=100000 --connections=4,192"),
        (8, "--writer=open --connections=4,192"),
        (12, "--writer=running --connections=4,192"),
    ],
)
def test_point_select(count, most, arguments):
    for transfers, always_written in count(*arguments.split()):
        assert transfers <= most
        assert always_written == [["atomic_global_query_id"]]


def test_read_write_makes_30_percent_fewer_transfers_than_stock(count):
    [(ours, _)] = count("--workload=read_write")
    [(stock, _)] = count("--workload=read_write", server=REFERENCE)
    assert ours <= 0.7 * stock
