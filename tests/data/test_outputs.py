import errno

import pytest

from spanbench.data.folders import all_or_nothing
from spanbench.errors import InputError


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_new_files_replace_old_and_stale_ones_and_leave_others(tmp_path):
    for name in ("a", "stale", "theirs"):
        (tmp_path / name).write_text("old")
    with all_or_nothing(tmp_path, stale=["a", "stale", "absent"]) as draft:
        (draft / "figures").mkdir()
        for name in ("a", "figures/b"):
            (draft / name).write_text("new")
    assert contents(tmp_path) == {"a": "new", "figures/b": "new", "theirs": "old"}


def test_a_full_disk_changes_nothing(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(InputError, match="No space"), all_or_nothing(tmp_path, ["a"]) as draft:
        (draft / "a").write_text("new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"a": "old"}


def test_a_folder_in_the_way_changes_nothing(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="is a folder"), all_or_nothing(tmp_path) as draft:
        for name in "abc":
            (draft / name).write_text("new")
    assert contents(tmp_path) == {}
