"""The guide for weather and ocean modellers runs, and its numbers are those that xarray gives."""

import re

import numpy as np
import pytest

from harness import ROOT


@pytest.mark.slow
def test_the_guide(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/xarray.md").read_text(), {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    printed = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    assert " ".join(printed.split()) in " ".join(capsys.readouterr().err.split())

    sst = names["sst"]
    truth, normal = sst[121:], sst[1:120].mean("time")
    answer = truth.copy(data=names["forecast"](sst[120:-1].values)).where(truth.notnull())

    def mean(field):
        return field.weighted(np.cos(np.radians(sst.lat))).mean(("lat", "lon"))

    def error(guess):
        return float(np.sqrt(mean((guess - truth) ** 2) / mean(truth**2)).mean())

    ours, theirs = answer - normal, truth - normal
    expected = {
        "error": error(answer),
        "baseline": min(error(normal), error(sst[120:-1].values)),
        "rmse": float(np.sqrt(mean((answer - truth) ** 2)).mean()),
        "acc": float((mean(ours * theirs) / np.sqrt(mean(ours**2) * mean(theirs**2))).mean()),
    }
    row = names["table"].set_index("test").loc["last 60 days"]
    assert dict(row[list(expected)]) == pytest.approx(expected, rel=1e-6)
    for column, form in {"error": ".2%", "baseline": ".2%", "rmse": ".2f", "acc": ".2f"}.items():
        assert f"| `{column}` | {row[column]:{form}} |" in page
    steps = names["steps"].set_index("step")
    assert steps.error[1] == pytest.approx(error(answer.isel(time=[0])))
    assert [row.verdict, *steps.verdict.loc[7:8]] == ["holds", "holds", "no skill"]
    assert steps.acc[[1, 20]].round(2).tolist() == [0.97, 0.35]
