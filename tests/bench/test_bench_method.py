"""The parts of the harness that need no server."""

import math
import random
from collections import Counter

import pytest

from mysql_power_bench import cli, paths, peers, stats, summary, sysbench
from mysql_power_bench.commands import point_select
from mysql_power_bench.errors import BenchError
from mysql_power_bench.plan import Plan, ServerSpec
from mysql_power_bench.results import Totals

SYSBENCH_OUTPUT = """
[ 1s ] thds: 2 tps: 24.00 qps: 480.00 (r/w/o: 480.00/0.00/0.00) lat (ms,99%): 0.29
[ 2s ] thds: 2 tps: 26.00 qps: 520.00 (r/w/o: 520.00/0.00/0.00) lat (ms,99%): 0.29
SQL statistics:
    transactions:                        50     (25.00 per sec.)
    queries:                             {queries}   (500.00 per sec.)
    ignored errors:                      {errors}      (0.00 per sec.)
    reconnects:                          {reconnects}      (0.00 per sec.)
General statistics:
    total number of events:              50
Latency (ms):
         max:                                    1.50
         99th percentile:                        0.29
"""


def sysbench_output(queries=1000, errors=0, reconnects=0):
    return SYSBENCH_OUTPUT.format(queries=queries, errors=errors, reconnects=reconnects)


def test_reads_sysbench_totals():
    assert sysbench.parse(sysbench_output(errors=3)) == Totals(
        50, 1000, 2.0, {"99": 0.29, "100": 1.5}, [480, 520], deadlocks=3
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (sysbench_output(queries=0), "no queries"),
        (sysbench_output(reconnects=1), "1 reconnects"),
        ("Threads started!", "no statistics"),
    ],
)
def test_a_flawed_round_is_an_error(output, message):
    with pytest.raises(BenchError, match=message):
        sysbench.parse(output)


def test_pairing_cancels_drift_and_an_outlier_does_not_count():
    baseline = [100.0 * n for n in range(1, 21)]
    faster = [1.5 * qps for qps in baseline]
    faster[7] /= 10
    ratio = stats.paired_ratio(faster, baseline)
    assert (ratio.estimate, *ratio.interval) == pytest.approx((1.5, 1.5, 1.5))
    assert ratio.is_difference


def test_an_interval_needs_six_rounds():
    assert stats.paired_ratio([2, 3, 4, 5, 6], [1] * 5).interval is None
    assert stats.paired_ratio([2, 3, 4, 5, 6, 7], [1] * 6).interval == pytest.approx((2, 7))


@pytest.mark.parametrize("estimator", [stats.paired_ratio, stats.unpaired_ratio])
@pytest.mark.parametrize("rounds", [6, 10, 30])
def test_equal_servers_differ_in_one_run_of_twenty(rounds, estimator):
    generator = random.Random(1)

    def series():
        return [math.exp(generator.gauss(0, 0.05)) for _ in range(rounds)]

    alarms = sum(estimator(series(), series()).is_difference for _ in range(2000))
    assert 0.02 < alarms / 2000 < 0.06


def test_spread_is_the_interquartile_range():
    assert stats.spread([1, 90, 100, 110, 1000]) == pytest.approx(0.2)
    assert stats.spread([100]) is None


def test_names_the_full_cpu():
    assert summary.limited_by(0.98, 0.95) == "server"
    assert summary.limited_by(0.7, 0.99) == "client"
    assert summary.limited_by(0.5, 0.5) == "neither"
    assert summary.limited_by(None, 0.5) == "unknown"


def test_every_server_and_account_goes_first_equally_often():
    servers = tuple(ServerSpec(name, None) for name in "abc")
    plan = Plan("", servers, *[None] * 7, accounts=("root", "table"))
    orders = [plan.order(number) for number in range(6)]
    assert all(len(set(order)) == 6 for order in orders)
    assert Counter(order[0] for order in orders) == Counter(orders[0])


def test_without_a_build_it_names_the_build_script(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "DIST", tmp_path)
    with pytest.raises(BenchError, match=r"run \./build\.sh"):
        point_select.propose(cli.make_parser().parse_args(["point-select"]))


def test_installing_peers_names_every_missing_tool(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "PEERS", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BenchError, match=r"(?s)micromamba is not installed.*apt-get is not"):
        peers.install()
    assert peers.installed() == {}
