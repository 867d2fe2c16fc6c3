import os

os.environ["OMP_NUM_THREADS"] = "1"  # two test workers share two cores

import pytest

from browser import open_page  # noqa: F401 (a fixture)
from harness import Project
from spanbench.calling.sources import forget_uses


@pytest.fixture(autouse=True)
def as_a_new_job():
    """A job has a process to itself, so it never sees what an earlier test's code read."""
    forget_uses()


@pytest.fixture
def folder(tmp_path):
    """An empty folder in which this checkout's workflow runs."""
    return Project(tmp_path)


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """A copy of the checkout after the whole of `smoke`. Whoever changes it changes it back."""
    project = Project.copy(tmp_path_factory.mktemp("smoke"))
    project.call(project.command("all"))  # from nothing, so that a missing import shows
    return project


def pytest_collection_modifyitems(items):
    """`-m quick` is every test that is not marked slow, and starts no workflow or browser."""
    for item in items:
        is_slow = {"folder", "smoke", "open_page"} & set(item.fixturenames) or any(
            item.get_closest_marker(name) for name in ("slow", "slurm", "wheel")
        )
        if not is_slow:
            item.add_marker("quick")
