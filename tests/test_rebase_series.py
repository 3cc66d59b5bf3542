"""rebase.sh on the real series and the real release."""

import re
import subprocess

from conftest import ROOT
from test_series import SERIES


def test_series_is_clean_on_its_release_and_names_real_functions():
    version = re.search(r"MYSQL_VERSION=([\d.]+)", (ROOT / "release.conf").read_text())[1]
    report = subprocess.check_output([ROOT / "rebase.sh", version, "--check"], text=True)
    assert re.findall(r"(?m)^clean +(\S+)$", report) == SERIES
    assert "No bypassed function changed" in report, report
