"""Design tables, from memory and from files as people save them."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spanbench
from harness import ROOT
from spanbench.errors import InputError

RUNS = pd.DataFrame(
    {
        "Mach": [0.25, 0.5, 0.75, 0.125],
        "Blades": [3, 4, 4, 7],
        "Alloy": ["steel", "Ti 64", "steel", "NA"],
        "Thrust": [1.5e5, 2e5, 2.5e5, 1e5],
        "Fuel": [1e-4, 2e-4, 3.5e-4, 4e-4],
    }
)
INPUTS, OUTPUTS = ["Mach", "Blades", "Alloy"], ["Thrust", "Fuel"]
CSV = RUNS.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
RNG = np.random.default_rng(0)


def check(data):
    assert data.is_table and list(data.parameters) == INPUTS
    assert [values.dtype.kind for values in data.parameters.values()] == ["f", "i", "U"]
    assert data.inputs.to_dict("list") == RUNS[INPUTS].to_dict("list")
    assert data.layout_u.names == tuple(OUTPUTS)
    assert_array_equal(data.outputs, RUNS[OUTPUTS])


def from_text(text, folder, **options):
    (folder / "runs.csv").write_text(text, encoding="utf-8")
    return spanbench.load(folder / "runs.csv", **{"parameters": INPUTS, "u": OUTPUTS} | options)


@pytest.mark.parametrize(
    "options",
    [
        {"parameters": RUNS[INPUTS], "u": RUNS[OUTPUTS]},
        {"parameters": RUNS[INPUTS].convert_dtypes(), "u": RUNS[OUTPUTS].to_dict("list")},
        {
            "parameters": RUNS[INPUTS].astype({"Blades": float, "Alloy": "category"}),
            "u": RUNS[OUTPUTS],
        },
        {"parameters": RUNS[INPUTS].to_dict("records"), "u": RUNS[OUTPUTS].to_records(index=False)},
        {"parameters": RUNS[INPUTS], "u": RUNS[OUTPUTS].to_numpy(), "channels": OUTPUTS},
        {"path": RUNS.rename(columns=str.lower), "parameters": INPUTS, "u": "Thrust,Fuel"},
        {"path": RUNS, "parameters": RUNS.columns[:3], "u": RUNS.columns[3:]},
    ],
)
def test_tables_in_memory(options):
    check(spanbench.load(**options))


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        CSV.replace(",", " , "),
        f"Engine runs,,,,\nexported in May\n\n{HEADER.upper()}\n\n{BODY},,,,\n\n",
        f"{HEADER}\n-,1,,N,kg/s\n{BODY}",
        RUNS.iloc[:, ::-1].assign(Note="rerun, twice").to_csv(),
    ],
)
def test_a_csv_file_as_people_save_it(text, tmp_path):
    check(from_text(text, tmp_path))


@pytest.mark.parametrize(
    "top", ["Mach (-),Blades,Alloy,Thrust [N],Fuel (kg/s)", f"{HEADER}\n[-],,,[N],kg/s"]
)
def test_units_are_kept_by_name(top, tmp_path):
    data = from_text(f"{top}\n{BODY}", tmp_path)
    check(data)
    assert data.meta["units"] == {"Thrust": "N", "Fuel": "kg/s"}


def test_an_excel_sheet_is_found_by_its_columns(tmp_path):
    path = tmp_path / "runs.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["on Mach"]}).to_excel(book, sheet_name="About")
        RUNS.to_excel(book, sheet_name="Runs", startrow=3, startcol=1)
    check(spanbench.load(path, parameters=INPUTS, u=OUTPUTS))
    with pd.ExcelWriter(path, mode="a") as book:
        RUNS.to_excel(book, sheet_name="Old runs")
    with pytest.raises(InputError, match="'Runs' and 'Old runs' could each be the table"):
        spanbench.load(path, parameters=INPUTS, u=OUTPUTS)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        spanbench.load(path, parameters=INPUTS, u=OUTPUTS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CSV.replace("0.5,", ","), "line 3: 'Mach' is empty"),
        (CSV.replace("200000.0", "failed"), "line 3: 'Thrust' is 'failed'"),
        (CSV.replace("0.25,", "oops,"), "line 2: 'Mach' is 'oops'"),
        (CSV.replace("150000.0,0.0001", "diverged,diverged"), "line 2: 'Thrust' is 'diverged'"),
        (CSV.replace("200000.0", '"200,000"'), "decimals or a thousands separator"),
        (CSV.replace("0.75,4,steel", "0.75,4,Steel"), "Spell each category in one way"),
        (RUNS.assign(Mach=RUNS.Mach.astype(str) + "%").to_csv(), "Save plain numbers"),
        (RUNS.set_axis([1, 2, 3, "Mean"]).to_csv() + "Total,1,1,a,1,1\n", "line 6 is a summary"),
        (CSV.replace("Fuel", "Noise"), "no column 'Fuel'"),
        (RUNS.assign(MACH=1).rename(columns={"Mach": "mach"}).to_csv(), "more than one column"),
        (HEADER, "no rows below the header"),
    ],
)
def test_what_is_unclear_in_a_file_is_named(text, words, tmp_path):
    with pytest.raises(InputError, match=words):
        from_text(text, tmp_path)


def test_names_that_differ_by_case_alone_stay_apart(tmp_path):
    data = from_text("t,T,q\n1.5,300.5,7\n2.5,310.5,8\n", tmp_path, parameters="T,t", u="Q")
    assert data.inputs.tolist() == [[300.5, 1.5], [310.5, 2.5]] and data.outputs.tolist() == [7, 8]


def test_columns_can_be_renamed_cut_and_made_continuous(tmp_path):
    data = from_text(CSV, tmp_path, parameters={"n": "blades"}, u=None, continuous="n", first=3)
    assert data.parameters["n"].dtype == float and data.count == 3 and not data.is_solved


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"k": [1.0, np.nan, 2, 3]}, "'k' has no usable value in row 1"),
        ({"k": ["a", None, "b", "c"]}, "'k' has no usable value in row 1"),
        ({"k": [1.0, "a", 2, 3]}, "mixes numbers and text"),
        ({"k": [1.0, 2]}, "'k' has 2 values, and 'Thrust' has 4"),
        ({"k": np.ones((4, 2))}, "needs one value for each sample"),
        ({"k": [str(n / 7) for n in range(20)]}, "holds numbers as text"),
        (RUNS, "'Thrust' is both a parameter and an output"),
        (["Mach"], "no table in which it could be a column"),
        (np.broadcast_to(1.0, (10**5, 10**5)), "past the limit"),
        ({"k": np.broadcast_to(1.0, 10**10)}, "past the limit"),
    ],
)
def test_what_is_wrong_in_memory_is_named(parameters, words):
    with pytest.raises(InputError, match=words):
        spanbench.load(parameters=parameters, u=RUNS[OUTPUTS])


def test_a_field_from_an_array_a_file_or_a_file_for_each_design(tmp_path):
    x, y, u = np.linspace(0, 1, 3), np.linspace(0, 2, 5), RNG.random((4, 5, 3))
    (tmp_path / "runs.csv").write_text(CSV)
    np.savez(tmp_path / "all.npz", T=u, Mach=RUNS.Mach, x=x, y=y)
    for number, each in enumerate(u):
        np.save(tmp_path / f"u{number}.npy", each)
    for path, options in [
        (None, {"parameters": RUNS[["Mach"]], "u": u, "x_u": [y, x]}),
        (tmp_path / "all.npz", {"parameters": ["Mach"], "u": "T", "x_u": "x,y"}),
        (tmp_path / "runs.csv", {"parameters": "Mach", "u": f"{tmp_path}/u*.npy", "x_u": [y, x]}),
    ]:
        data = spanbench.load(path, axes="sample,y,x", **options)
        assert data.is_table and data.inputs[:, 0].tolist() == RUNS.Mach.tolist()
        assert_array_equal(data.outputs, u)
        assert_allclose(data.weights.sum(), 2)
    with pytest.raises(InputError, match="4 rows, and u has 3 samples"):
        spanbench.load(parameters=RUNS[INPUTS], u=u[:3], axes="sample,y,x")
    with pytest.raises(InputError, match="3 rows, and u has 4 samples"):
        spanbench.load(parameters=RUNS[INPUTS][:3], u=u, axes="sample,y,x")


def test_named_fields_are_channels():
    h, v = RNG.random((2, 4, 30))
    data = spanbench.load(parameters=RUNS[INPUTS], u={"h": h, "v": v}, axes="sample,x")
    assert data.layout_u.names == ("h", "v")
    assert_array_equal(data.outputs, np.stack([h, v], axis=-1))


def test_a_field_has_the_masks_and_weights_of_any_other():
    u, areas = RNG.random((4, 30)), RNG.random(30)
    u[np.arange(4), np.arange(4)] = np.nan  # a hole that moves with the design
    options = {"axes": "sample,x", "mask": "finite", "weights": areas, "channels": ["T"]}
    data = spanbench.load(parameters=RUNS[INPUTS], u=u, **options)
    assert_array_equal(data.mask, np.isfinite(u))
    assert_array_equal(data.weights, areas)
    assert data.layout_u.names == ("T",)


def test_an_xarray_dataset_of_designs():
    import xarray

    runs = xarray.Dataset.from_dataframe(RUNS.rename_axis("sample"))
    runs["T"] = xarray.DataArray(RNG.random((4, 5)), {"x": np.arange(5.0)}, ["sample", "x"])
    runs["Mach"].attrs["units"] = "Ma"
    check(spanbench.load(runs, parameters=INPUTS, u=OUTPUTS))
    data = spanbench.load(runs, parameters=INPUTS, u="T")
    assert_array_equal(data.outputs, runs["T"])
    assert data.is_table and data.meta["units"] == {"Mach": "Ma"} and data.weights.sum() == 4


def test_a_table_of_parameters_beside_an_input_field(tmp_path):
    f = RNG.random((4, 30))
    RUNS[INPUTS].to_csv(tmp_path / "designs.csv", sep=";", decimal=",")
    name = str(tmp_path / "designs.csv")
    for parameters in (RUNS[INPUTS], name, {name: name}):
        data = spanbench.load(f=f, u=f, axes="sample,x", parameters=parameters)
        assert {n: v.tolist() for n, v in data.parameters.items()} == RUNS[INPUTS].to_dict("list")


def test_a_table_is_never_taken_for_a_field_in_silence():
    table = RNG.random((50, 4)) * [1, 1e4, 0.3, 200]
    field = np.outer(RNG.normal(size=50), np.sin(np.linspace(0, np.pi, 6)))
    with pytest.raises(InputError, match=r"unrelated scales.*parameters=.* as x_f"):
        spanbench.load(f=table, u=field, axes="sample,x")
    with pytest.raises(InputError, match=r"unrelated scales.*u=.* as x_u"):
        spanbench.load(f=field, u=table, axes="sample,x")
    with pytest.raises(InputError, match=r"could be a table or a field.*u=.* as x_u"):
        spanbench.load(parameters=table, u=field)
    assert spanbench.load(f=table, u=field, x_f=np.arange(4.0), axes="sample,x").x.shape == (6,)
    assert list(spanbench.load(parameters=table).parameters) == ["p0", "p1", "p2", "p3"]


def test_the_public_table_of_printed_parts():
    if not (folder := os.environ.get("SPANBENCH_PUBLIC_DATA")):
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    path = Path(folder, "smt/additive_manufacturing.csv")
    frame = pd.read_csv(path)
    data = spanbench.load(path, parameters=frame.columns[:9], u=frame.columns[9:])
    pd.testing.assert_frame_equal(data.inputs, frame.iloc[:, :9])
    assert_array_equal(data.outputs, frame.iloc[:, 9:])


def test_the_manuals_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/design-files.md").read_text(), {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["train"].is_table


def test_first_does_not_hide_a_design_that_has_no_field():
    u, options = RNG.random((4, 30)), {"axes": "sample,x", "first": 2}
    with pytest.raises(InputError, match="4 rows, and u has 3 samples"):
        spanbench.load(parameters=RUNS[INPUTS], u=u[1:], **options)
    for table in (RUNS[INPUTS], RUNS[INPUTS][:2]):
        assert_array_equal(spanbench.load(parameters=table, u=u, **options).outputs, u[:2])


def test_a_field_of_designs_need_not_be_periodic_where_its_file_says_so():
    import xarray

    u = xarray.DataArray(RNG.random((4, 6)), {"lon": 60.0 * np.arange(6)}, ["sample", "lon"])
    for periodic, expected in ((None, True), (False, False)):
        data = spanbench.load(parameters=RUNS[INPUTS], u=u, periodic=periodic)
        assert data.layout_u.grid.periodic == (expected,)


def test_a_folder_that_is_named_like_a_table_gets_a_message(tmp_path):
    (tmp_path / "runs.csv").mkdir()  # as Spark saves a table
    with pytest.raises(InputError, match=r"runs\.csv: this is a folder"):
        spanbench.load(tmp_path / "runs.csv", parameters=INPUTS, u=["Thrust"])
