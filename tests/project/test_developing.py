"""The developers' page: its examples run, and the files that it names exist."""

import re

import pytest

from harness import ROOT, Project, errors

PAGE = (ROOT / "docs/developing.md").read_text()


@pytest.mark.slow
def test_a_model_an_equation_and_a_figure_are_one_new_file_each(tmp_path):
    project = Project.copy(tmp_path)
    for code, name in re.findall(r"```python\n(# (\S+\.py).*?)```", PAGE, re.DOTALL):
        project.write(name, code)
    config = ["spaces=[sin2,sin4]", "use_models=[linear,shallow]"]
    project.run("floors", "experiment-ramp", config=config)
    assert errors(project.table("shallow")).loc["sin2", "sin2"] < 0.5
    assert errors(project.table("linear", "ramp")).loc["sin4", "sin2"] < 1e-12
    assert not any("shallow" in name or "ramp" in name for name in project.planned())


@pytest.mark.parametrize(("name", "most"), [("stress_test", 10), ("evaluate", 20)])
def test_a_trace_names_few_files_and_real_ones(name, most):
    trace = PAGE.partition(f"## Following `{name}`")[2].partition("##")[0]
    files = set(re.findall(r"`(\S+\.(?:py|smk))`", trace))
    assert 0 < len(files) <= most
    assert all((ROOT / name).exists() or (ROOT / "src/spanbench" / name).exists() for name in files)
