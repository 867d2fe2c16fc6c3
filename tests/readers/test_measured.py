import re
import zipfile

import h5py
import numpy as np
import pytest
from scipy.io import savemat

import spanbench
from spanbench.errors import InputError
from spanbench.readers import limits
from spanbench.readers.pairs import read_pairs
from spanbench.readers.queries import read_queries

RNG = np.random.default_rng(0)
F, U = RNG.normal(size=(12, 5)), RNG.normal(size=(12, 4))
Y, X = np.array([0, 0.1, 0.25, 0.7, 1]), np.array([0, 0.25, 0.5, 1])


def save_npz(path, arrays):
    np.savez_compressed(path, **arrays)


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def save_matlab73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for key, values in arrays.items():
            file[key] = np.atleast_2d(values).T
            file[key].attrs["MATLAB_class"] = np.bytes_("double")


FORMATS = pytest.mark.parametrize(
    ("suffix", "save"),
    [(".npz", save_npz), (".mat", savemat), (".mat", save_matlab73), (".h5", save_hdf5)],
)


@pytest.fixture
def npz(tmp_path):
    def write(**arrays):
        save_npz(tmp_path / "data.npz", arrays)
        return tmp_path / "data.npz"

    return write


@pytest.fixture
def sheet(tmp_path):
    def write(lines, end="\n"):
        (tmp_path / "data.csv").write_bytes((end.join(lines) + end).encode())
        return tmp_path / "data.csv"

    return write


def csv_lines():
    lines = ["sample,x,f,u"]
    for sample, (forcing, solution) in enumerate(zip(F, U, strict=True)):
        f, u = dict(zip(Y, forcing, strict=True)), dict(zip(X, solution, strict=True))
        lines += [f"{sample},{x},{f.get(x, '')},{u.get(x, '')}" for x in np.union1d(X, Y)]
    return lines


def assert_is_the_data(pairs):
    for found, expected in [
        (pairs.f, F),
        (pairs.u, U),
        (pairs.layout_f.grid.points, Y),
        (pairs.x, X),
    ]:
        np.testing.assert_array_equal(found, expected, strict=True)


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        read_pairs(path, **options)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return message


@FORMATS
@pytest.mark.parametrize("samples", ["rows", "columns"])
def test_every_format_in_either_orientation(tmp_path, suffix, save, samples):
    path = tmp_path / f"data{suffix}"
    f, u = (F, U) if samples == "rows" else (F.T, U.T)
    save(path, {"F": f, "U": u, "Y": Y, "X": X})
    for stated in (None, samples):
        assert_is_the_data(read_pairs(path, f="F", u="U", x_f="Y", x_u="X", samples=stated))


@FORMATS
def test_a_truncated_file_is_named_as_one(tmp_path, suffix, save):
    path = tmp_path / f"data{suffix}"
    save(path, {"f": F, "u": U})
    whole = path.read_bytes()
    for length in [0, 10, *range(150, len(whole), len(whole) // 7)]:
        path.write_bytes(whole[:length])
        assert "truncated" in refusal(path)


@FORMATS
def test_a_missing_key_lists_those_present(tmp_path, suffix, save):
    save(tmp_path / f"data{suffix}", {"F": F, "U": U})
    assert "no key 'f'; the keys present are 'F' (12, 5), 'U' (12, 4)" in refusal(
        tmp_path / f"data{suffix}"
    )


def test_coordinates_or_the_option_settle_the_sample_axis(npz):
    path = npz(f=F, u=2 * F, nodes=Y)
    assert 'samples="rows"' in refusal(path)
    assert read_pairs(path, x_f="nodes").f.shape == (12, 5)
    assert read_pairs(path, samples="columns").f.shape == (5, 12)


@pytest.mark.parametrize("grid", ["a,b", "A,B", "points"])
def test_2d_fields_stay_with_their_coordinates(npz, grid):
    a, b = np.meshgrid(Y, X, indexing="ij")
    f = np.stack([a + 10 * b, a * b], axis=-1)
    path = npz(f=f, u=f, a=Y, b=X, A=a, B=b, points=np.stack([a, b], axis=-1))
    pairs = read_pairs(path, x_f=grid)
    x, y = pairs.layout_f.grid.points.T
    np.testing.assert_array_equal(pairs.f, [x + 10 * y, x * y])


def test_precision_is_the_files(npz):
    assert read_pairs(npz(f=F.astype(np.float32), u=U)).precision == 2.0**-23
    assert read_pairs(npz(f=F.astype(np.uint8), u=U)).precision == 2.0**-52


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"u": np.where(U[7, 2] == U, np.nan, U)}, r"'u' holds NaN at index \[7, 2\]"),
        ({"u": U[:11]}, "different numbers of samples"),
        ({"f": F.astype(object)}, r"pickled.*np\.stack"),
        ({"f": F.astype(str)}, "not real numbers"),
        ({"f": F[0]}, "axis of samples"),
        ({"x": X}, "do not fit"),
        ({"x": np.array([0, 1, 1, 2, 3])}, "repeat the point 1"),
    ],
)
def test_bad_arrays(npz, change, message):
    assert re.search(message, refusal(npz(**{"f": F, "u": U, "x": Y, **change}), x_f="x"))


@pytest.mark.parametrize("shape", [(10**9, 256), (10, 10**7)])
def test_size_is_refused_from_the_header_alone(tmp_path, shape):
    with zipfile.ZipFile(tmp_path / "data.npz", "w") as file:
        for name in ("f.npy", "u.npy"):
            with file.open(name, "w") as stream:
                header = {"descr": "<f8", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(stream, header)
    assert "past the limit" in refusal(tmp_path / "data.npz", samples="rows")


def test_a_large_csv_is_refused(sheet, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CSV_BYTES", 100)
    assert "past the limit" in refusal(sheet(csv_lines()))


def european(lines):
    return [line.replace(",", ";").replace(".", ",") for line in lines]


SPREADSHEETS = {
    "clean": lambda lines: lines,
    "semicolons and decimal commas": european,
    "quoted decimal commas": lambda ls: ['"' + v.replace(";", '","') + '"' for v in european(ls)],
    "tabs": lambda lines: [line.replace(",", "\t") for line in lines],
    "spaces": lambda lines: [line.replace(",", " , ") for line in lines],
    "byte-order mark": lambda lines: ["\ufeff" + lines[0], *lines[1:]],
    "letter case": lambda lines: ["Sample,X,F,U", *lines[1:]],
    "blank rows": lambda lines: ["", *lines[:9], "", ",,,", *lines[9:], ",,,"],
    "title": lambda lines: ['Rig 2; "x, f and u",,,', *lines],
    "shuffled": lambda lines: [lines[0], *np.random.default_rng(0).permutation(lines[1:])],
    "another column": lambda lines: [f"note,{line}" for line in lines],
}


@pytest.mark.parametrize("name", SPREADSHEETS)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_csv_as_spreadsheets_save_it(sheet, name, end):
    assert_is_the_data(read_pairs(sheet(SPREADSHEETS[name](csv_lines()), end)))


def test_csv_with_a_y_column_is_2d(sheet):
    rows = [f"a,{x},{y},{x + 10 * y},0" for y in (1, 0) for x in (0, 1, 2)]
    pairs = read_pairs(sheet(["sample,x,y,f,u", *rows]))
    np.testing.assert_array_equal(pairs.f, [pairs.layout_f.grid.points @ [1, 10]])
    assert pairs.layout_f.grid.points.shape == (6, 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,0,1,2", "", "a,1,NaN,2"], "line 4: 'f' is 'NaN'"),
        (["a,0,inf,2"], "line 2: 'f' is infinite"),
        (["a,0,1,2", "a,0,3,4"], "line 3: sample 'a' has a second 'f' at x = 0"),
        (["a,0,1,2", "a,1,1,2", "b,0,1,2"], "sample 'b' has no 'f' at x = 1"),
        (["a,0,1,2", ",1,1,2"], "line 3: 'sample' is empty"),
        (["a,0,1,5,2,5"], "line 2 has more cells"),
        (["a,0,1,2", "a,1,1,5,2"], "line 3 has more cells"),
        (["a,0,1,2", "a,1,1,5,2,5"], "line 3 has more cells"),
        (['a,0,"1,234",2'], "line 2: cannot tell whether '1,234'"),
        (['a,0,"1,5",2', "a,1,1.234,2"], "line 3: cannot tell whether '1.234'"),
        ([], "no rows"),
    ],
)
def test_bad_csv(sheet, rows, message):
    assert message in refusal(sheet(["sample,x,f,u", *rows]))


def test_a_missing_column_lists_those_present(sheet):
    message = refusal(sheet(["sample,x,load,u", "a,0,1,2"]))
    assert "no column 'f'; the columns on line 1 are 'sample', 'x', 'load', 'u'" in message


def test_queries_are_put_on_the_datas_grid(npz, sheet):
    pairs = spanbench.load(f=F, u=U, x_f=Y[::-1], x_u=X)
    queries = read_queries(sheet(["sample,x,f", *(f"ramp,{y},{2 * y}" for y in Y)]), pairs, f="F")
    np.testing.assert_array_equal(queries.rows[queries.names.index("ramp")], 2 * Y[::-1])
    np.testing.assert_array_equal(read_queries(npz(f=F), pairs).rows[3], F[3])
    np.testing.assert_array_equal(read_queries(npz(f=F[3]), pairs).rows[0], F[3])
    with pytest.raises(InputError, match="another grid"):
        read_queries(npz(f=F, x=Y**2), pairs, x_f="x")
    with pytest.raises(InputError, match="have 5 points"):
        read_queries(npz(f=U), pairs)


def test_csv_columns_that_differ_by_case_alone_stay_apart(sheet):
    rows = [f"{n},{x},{n + x},{300 + n},{7 * x}" for n in range(3) for x in range(4)]
    path = sheet(["sample,x,p,T,P", *rows])
    data = spanbench.load(path, f="p", u="P", parameters=["T"])
    assert data.f[1].tolist() == [1, 2, 3, 4] and data.u[1].tolist() == [0, 7, 14, 21]
    assert data.parameters["T"].tolist() == [300, 301, 302]


def test_queries_ignore_the_options_that_are_not_about_them(npz):
    pairs = spanbench.load(f=F, u=U)
    queries = read_queries(npz(f=F), pairs, parameters={"k": "k"}, continuous="k")
    np.testing.assert_array_equal(queries.rows, F)
