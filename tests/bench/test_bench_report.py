"""bench/run report, on runs with known figures."""

import base64
import csv
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from bench_helpers import bench_run
from markdown_it import MarkdownIt

from mysql_power_bench import recording, results, summary
from mysql_power_bench.errors import BenchError
from mysql_power_bench.results import Sample, Series, ServerState, Totals, Usage

AWKWARD = "=1+1 | <script>x</script> *b* [a](b)"
NOISE = [1.01, 0.98, 1.02, 0.99, 1.03, 0.97]


def sample(qps, server_cpu=2.0, client_cpu=1.0, **totals):
    """A turn of two seconds."""
    queries = round(2 * qps)
    latency = {"50": 0.1, "99": 0.5, "100": 2.0}
    usage = Usage(server_cpu, client_cpu, 3.0, 1.0, 2 * queries, queries / 4, 4096 * queries, 0)
    return Sample(Totals(queries, queries, 2.0, latency, [qps, qps], **totals), usage, [], "")


def make_run(speeds, connections=(1, 8)):
    run = recording.new_run("A run", [], {})
    run.complete = True
    for shift, (name, qps) in enumerate(speeds.items()):
        run.servers[name] = ServerState("MySQL 9.7.2", [1], [0], 1)
        for count in connections:
            samples = [sample(count * qps * noise) for noise in NOISE[shift:] + NOISE[:shift]]
            run.series.append(Series("reads", count, name, "root", count, samples=samples))
    return run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "my run.json"
    recording.save(file, make_run({"fast": 2000, "slow": 1000, AWKWARD: 1000}))
    done = bench_run("report", file)
    assert done.returncode == 0, done.stderr
    return file.with_name("my run-report")


def read_csv(file):
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


def test_csv_holds_the_figures_and_no_formula(folder):
    fast, *_, awkward = read_csv(folder / "figures.csv")
    expected = {
        "qps": 2000,
        "cpu_us_per_query": 500,
        "context_switches_per_query": 2,
        "disk_reads_per_query": 0.25,
        "disk_read_kib_per_query": 4,
        "host_idle": 0.25,
    }
    assert {name: float(fast[name]) for name in expected} == pytest.approx(expected, rel=0.001)
    assert awkward["label"] == f"'{AWKWARD}"
    ratios = read_csv(folder / "ratios.csv")
    assert [row["qps_differs"] for row in ratios] == ["True"] * 4 + ["False"] * 2
    assert float(ratios[0]["qps_low"]) < 2 < float(ratios[0]["qps_high"])


def test_markdown_shows_noise_as_no_difference_and_names_as_text(folder):
    html = MarkdownIt("commonmark").enable("table").render((folder / "report.md").read_text())
    page = ElementTree.fromstring(f"<page>{html}</page>")
    rows = {row[1].text: row[2].text for row in page.iter("tr")}
    assert rows[f"slow / {AWKWARD}"].startswith("no difference (0.9")
    assert float(rows["fast / slow"].split()[0]) == pytest.approx(2, rel=0.02)


def test_the_page_needs_nothing_else(folder):
    page = (folder / "report.html").read_text()
    assert "<script" not in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.*?)"', page))
    images = [base64.b64decode(data).decode() for data in re.findall(r'base64,(.*?)"', page)]
    assert sorted(images) == sorted(file.read_text() for file in folder.glob("*.svg"))
    texts = ["".join(ElementTree.fromstring(image).itertext()) for image in images]
    titles = ["QPS against clients", "p99 ms against clients", "QPS over time", "Latency"]
    assert len(texts) == len(titles)
    for title, text, image in zip(titles, texts, images):
        assert title in text
        assert AWKWARD in text
        assert "<script" not in image


@pytest.mark.parametrize(
    ("turn", "rate", "server_cpus", "limit"),
    [
        (sample(100, server_cpu=1, client_cpu=2), 0, [1], "client"),
        (sample(100, server_cpu=1, client_cpu=2, polling_share=0.5), 0, [1], "neither"),
        (sample(100, server_cpu=1, client_cpu=1), 0, [0], "both"),
        (sample(100, server_cpu=1), 100, [1], "rate"),
        (sample(100, backlog=200), 200, [1], "server"),
    ],
)
def test_names_what_limited_a_run(turn, rate, server_cpus, limit):
    run = make_run({"a": 1}, connections=[8])
    run.series[0].samples, run.series[0].rate = [turn], rate
    run.servers["a"] = replace(run.servers["a"], server_cpus=server_cpus)
    assert summary.summarise(run).rows[0].limited_by == limit


def test_two_runs_are_compared_in_what_they_share():
    before = make_run({"a": 1000, "b": 1000})
    [slower] = summary.against(make_run({"a": 800, "c": 5}, connections=[8]), before).comparisons
    assert slower.qps.estimate == pytest.approx(0.8)
    assert slower.qps.is_difference
    assert not any(entry.qps.is_difference for entry in summary.against(before, before).comparisons)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not a result"),
        ("[1]", "is not a result"),
        (json.dumps({"format_version": results.FORMAT_VERSION}), "missing value"),
        ('{"format_version": 99}', "has format 99"),
    ],
)
def test_another_file_is_refused(tmp_path, content, message):
    file = tmp_path / "other.json"
    file.write_text(content)
    with pytest.raises(BenchError, match=message):
        results.load(file)
