"""Says when Snakemake has changed in one of the parts that rules/internals.smk reaches into."""

import ast
import hashlib
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness import SLICE, table_of

# Digests of their source in Snakemake 9.27.
KNOWN = {
    "dag.py:init": "a31a2136",
    "dag.py:update_needrun": "1a955775",
    "io/__init__.py:is_newer": "f9ae1f2e",
    "scheduling/job_scheduler.py:job_selector": "80c6e52e",
}


def digest_of(part):
    file, name = part.split(":")
    text = (Path(find_spec("snakemake").origin).parent / file).read_text()
    function = next(node for node in ast.walk(ast.parse(text)) if getattr(node, "name", "") == name)
    return hashlib.sha256(ast.get_source_segment(text, function).encode()).hexdigest()[:8]


@pytest.mark.parametrize("part", KNOWN)
def test_snakemake_has_not_changed_under_us(part):
    assert digest_of(part) == KNOWN[part], "check rules/internals.smk, then note the new digest"


def test_finished_jobs_leave_no_timer_threads_behind(folder):
    count = "len(os.listdir(f'/proc/{psutil.Process().parent().ppid()}/task'))"
    folder.write(
        "own.py",
        f"""
        import os, psutil
        def fit(f, u):
            print({count}, file=open("threads", "a"))
            return lambda new: new
        """,
    )
    folder.run(table_of("own"), config=[*SLICE, "models={own: {fit: 'own.py:fit', seeds: 6}}"])
    threads = [int(word) for word in (folder.folder / "threads").read_text().split()]
    pool = 2 + 5  # Snakemake's grows to the cores and five more, as timing has it
    assert max(threads) - threads[0] <= pool + 1  # one logs; the first count is before any job


def test_touch_is_refused(folder):
    done = folder.run("fig1", "--touch", check=False)
    assert done.returncode == 1 and re.search("error: --touch .* after_upgrade=keep", done.stdout)
    assert not folder.results.exists()
