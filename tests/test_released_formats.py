"""Files as each release wrote them. Never regenerate these; add new ones beside them."""

from pathlib import Path

import pytest

import irseg

RELEASED = Path(__file__).parent / "released"


def test_a_fit_of_version_1_renders_as_it_did():
    fit = irseg.load_fit(RELEASED / "fit-1.json")
    assert (fit.size, int(fit.mask.sum())) == ((20, 67), 517)
    assert fit.render()[:, 10, 20].tolist() == pytest.approx([0.21867, 0.30775, 0.40668], abs=1e-4)


def test_a_run_of_version_1_is_reported(irseg_command):
    status, report, _ = irseg_command("report", RELEASED / "run-1", "-o", "report")
    assert status == 0
    assert ["otsu", "2", "0"] in [line.split()[:3] for line in report.splitlines()]
