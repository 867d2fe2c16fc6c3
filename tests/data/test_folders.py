import errno

import pytest

from spanbench.data.folders import MANIFEST, results_folder
from spanbench.errors import InputError


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def write(folder, text, *names):
    with results_folder(folder) as draft:
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def test_a_call_removes_what_the_last_one_wrote_and_nothing_else(tmp_path):
    (tmp_path / "samples.csv").write_text("theirs")
    write(tmp_path, "old", "a", "figures/stale", "edited")
    (tmp_path / "edited").write_text("theirs")
    write(tmp_path, "new", "a", "figures/b")
    theirs = {"samples.csv": "theirs", "edited": "theirs"}
    assert contents(tmp_path) == {"a": "new", "figures/b": "new", **theirs}


def test_a_users_file_whose_name_is_needed_is_moved_aside(tmp_path, capsys):
    for text in ("first", "second"):
        (tmp_path / "guard.npz").write_text(text)
        write(tmp_path, "ours", "guard.npz")
    kept = {"kept/guard.npz": "first", "kept-2/guard.npz": "second"}
    assert contents(tmp_path) == {"guard.npz": "ours", **kept}
    assert "kept-2" in capsys.readouterr().err


def test_a_full_disk_changes_nothing(tmp_path):
    write(tmp_path, "old", "a")
    with pytest.raises(InputError, match="No space"), results_folder(tmp_path) as draft:
        (draft / "a").write_text("new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"a": "old"}


def test_a_folder_in_the_way_changes_nothing(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        write(tmp_path, "new", "a", "b", "c")
    assert contents(tmp_path) == {}
