"""A job computes what a fresh interpreter would, and reruns when what it read has changed."""

import numpy as np
import pytest

from harness import ROOT, errors, table_of
from spanbench.calling import plugins, projects

TINY = ["use_experiments=[poisson]", "fem_solver=exact", "spaces=[sin2]"]
FIT = [*TINY, "models={own: {fit: 'own.py:fit'}}"]
OWN = table_of("own")
HEAD = """
import glob, importlib, json, os, subprocess, sys, tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
import numpy as np
"""


def model(body, top=""):
    """It predicts `scale` times the right answer, so its relative MSE is (1 - scale) ** 2."""
    lines = [*body.strip().splitlines(), "matrix = np.linalg.lstsq(f, u, rcond=1e-10)[0]"]
    lines.append("return lambda new: scale * new @ matrix")
    return f"{HEAD}{top}\ndef fit(f, u):\n" + "".join(f"    {line}\n" for line in lines)


def scales(project, name="own"):
    return list(np.round(1 + np.diag(errors(project.table(name))) ** 0.5, 6))


# How a model comes by a number; the file that then appears or changes, and what it held before.
READERS = {
    "exists": ("number('a.txt') if os.path.exists('a.txt') else 1", "a.txt", None),
    "is_file": ("2 if Path('b.flag').is_file() else 1", "b.flag", None),
    "try to open": ("attempt(lambda: number('c.txt'))", "c.txt", None),
    "optional module": ("attempt(lambda: __import__('d').N)", "d.py", None),
    "optional package": ("attempt(lambda: importlib.import_module('e.f').N)", "e/f.py", None),
    "library's name": ("getattr(__import__('tqdm'), 'N', 1)", "tqdm.py", None),
    "glob": ("1 + len(glob.glob('g/*.txt'))", "g/new.txt", None),
    "rglob": ("1 + len(list(Path().rglob('*.part')))", "h/deep/new.part", None),
    "listdir": ("len(os.listdir('i'))", "i/new", None),
    "memmap": ("int(np.memmap('j.bin', 'u1')[-1]) - ord('0')", "j.bin", "N = 1"),
    "pool": ("in_a_pool('k.txt')", "k.txt", "N = 1"),
    "subprocess": ("int(subprocess.check_output(['cat', 'l.txt'])[-1:])", "l.txt", "N = 1"),
    "shell": ("int(os.popen('tail -c1 <m.txt').read())", "m.txt", "N = 1"),
}
TOOLS = """
def number(name): return int(open(name).read()[-1])
def attempt(read):
    try: return read()
    except (OSError, ImportError): return 1
def in_a_pool(name):
    with ProcessPoolExecutor(1) as pool: return pool.submit(number, name).result()
"""


def test_whatever_a_model_reads_or_looks_for_counts_and_nothing_else_does(folder):
    folder.write("i/old", "")
    entries = []
    for index, (code, name, before) in enumerate(READERS.values()):
        folder.write(f"own{index}.py", model(f"scale = 1 + ({code})", TOOLS))
        entries.append(f"own{index}: {{fit: 'own{index}.py:fit'}}")
        if before:
            folder.write(name, before)
    config = [*TINY, f"models={{{', '.join(entries)}}}"]
    tables = [table_of(f"own{index}") for index in range(len(READERS))]

    def found():
        folder.run(*tables, config=config)
        return {kind: scales(folder, f"own{index}")[0] for index, kind in enumerate(READERS)}

    assert found() == dict.fromkeys(READERS, 2)
    for name in ("notes.txt", "other.py", "g/new.csv"):
        folder.write(name, "")
    assert folder.planned(*tables, config=config) == set()
    for _, name, _ in READERS.values():
        folder.write(name, "N = 2")
    assert found() == dict.fromkeys(READERS, 3)


# By file: how a number N is saved in it, and how a model reads it.
COMPILED = {
    "a.h5": ("h5py.File(name, 'w')['n'] = N", "h5py.File(name)['n'][()]"),
    "b.h5": ("h5py.File(name, 'w')['n'] = N", "h5py.File(mode='r', name=name)['n'][()]"),
    "c.nc": ("xr.Dataset({'n': N}).to_netcdf(name)", "netCDF4.Dataset(name)['n'][...]"),
    "d.nc": ("xr.Dataset({'n': N}).to_netcdf(name)", "xr.open_dataset(name).copy(deep=True).n"),
    "e.safetensors": ("st.save_file({'n': np.array([N])}, name)", "st.load_file(name)['n'][0]"),
}
READING = "import h5py, netCDF4, xarray as xr, safetensors.numpy as st\n"


def test_weights_that_compiled_code_reads_count_too(folder):
    names = [f"own{index}" for index in range(len(COMPILED))]
    for name, (file, (_, reading)) in zip(names, COMPILED.items(), strict=True):
        folder.write(f"{name}.py", model(f"name = {file!r}\nscale = int({reading})", READING))
    config = [*TINY, *(f"models.{name}.fit={name}.py:fit" for name in names)]
    saving = "".join(f"name = {file!r}; {code}\n" for file, (code, _) in COMPILED.items())
    for scale in (2, 3):
        folder.write("saving.py", f"{HEAD}{READING}N = {scale}\n{saving}")
        folder.call(["python", "saving.py"])
        folder.cli("run", *map(table_of, names), "--config", "scale=smoke", *config)
        assert [scales(folder, name) for name in names] == [[scale]] * len(names)


def test_a_new_version_of_an_imported_library_retrains_and_another_librarys_does_not(folder):
    folder.write("own.py", model("scale = 2", "import yaml"))
    folder.run(OWN, config=FIT)

    def retrains_after_installing(library, module):
        info = f"newer/{library}-99.dist-info"
        folder.write(f"{info}/METADATA", f"Name: {library}\nVersion: 99")
        folder.write(f"{info}/RECORD", f"{module}/__init__.py,,")
        env = {"PYTHONPATH": f"{ROOT / 'src'}:{folder.folder / 'newer'}"}
        return "fit_own" in folder.call(folder.command(OWN, "-n", config=FIT), env=env).stdout

    assert not retrains_after_installing("pillow", "PIL")
    assert retrains_after_installing("PyYAML", "yaml")


@pytest.mark.parametrize("place", ["", "vendor/"])
def test_a_projects_own_copy_of_a_library_beats_the_one_that_the_worker_holds(folder, place):
    folder.write(f"{place}neuralop/__init__.py", "SCALE = 3")
    top = f"sys.path.insert(0, {place!r})\n" if place else ""
    folder.write(
        "own.py", model("scale = getattr(neuralop, 'SCALE', 1.5)", top + "import neuralop")
    )
    folder.run(OWN, config=FIT)
    assert scales(folder) == [3]


@pytest.mark.parametrize(
    "reading",
    [
        "import params\ndef value(): return params.N",
        "def value():\n    import params\n    return params.N",
        "from importlib import import_module\ndef value(): return import_module('params').N",
        "from helper import value",
    ],
    ids=["at the top", "in a function", "by name", "in a helper's function"],
)
def test_two_folders_each_have_their_own_params_in_one_process(folder, monkeypatch, reading):
    monkeypatch.chdir(folder.folder)
    folder.write("helper.py", "def value():\n    from params import N\n    return N")
    for name in ("net", "sim"):
        folder.write(f"{name}/params.py", f"N = {name!r}")
        folder.write(f"{name}/main.py", reading)
    net, sim = (plugins.load(f"{name}/main.py:value") for name in ("net", "sim"))
    try:
        assert [net(), sim(), net(), sim()] == ["net", "sim", "net", "sim"]
    finally:
        projects.forget()


def test_stress_test_gives_the_solver_its_own_params(folder):
    for name, gain in (("net", 2), ("sim", 1)):
        folder.write(f"{name}/params.py", f"GAIN = {gain}")
    folder.write("net/trained.py", "import params\ndef net(f): return params.GAIN * f")
    folder.write("sim/solver.py", "import params\ndef solve(f, x): return params.GAIN * f")
    words = ["net/trained.py:net", "--equation", "sim/solver.py:solve", "--spaces", "sin2"]
    folder.cli("stress-test", *words, "--out", "out")
    (table,) = folder.folder.glob("out/stress*.csv")
    found = np.genfromtxt(table, delimiter=",", names=True)["relative_mse"]
    assert np.nanmin(found) == pytest.approx(1)


# What is saved depends on the train set. `save` stands for torch.save, which Python cannot see.
UNSEEN = "def save(name, value): os.system(f'echo {value} > {name[0]}\"\"{name[1:]}')"
CHECKPOINTS = {
    "resumed and saved again": """
        old = json.load(open('ckpt')) if os.path.exists('ckpt') else []
        json.dump([*old, f.sum()], open('ckpt', 'w'))""",
    "trained only once": """
        if Path('.saved/ckpt').exists(): open('.saved/ckpt').read()
        else: os.makedirs('.saved', exist_ok=True); save('.saved/ckpt', f.sum())""",
    "the latest of many": """
        for name in glob.glob('ckpt*'): open(name).read()
        save(f'ckpt{len(glob.glob("ckpt*"))}', f.sum())""",
    "the best epoch, read back": """
        save('ckpt', f.sum()); open('ckpt').read()""",
    "resumed from HDF5": """
        import h5py; old = h5py.File('ckpt.h5')['sum'][()] if os.path.exists('ckpt.h5') else 0
        h5py.File('ckpt.h5', 'w')['sum'] = old + f.sum()""",
    "saved only by real jobs": """
        old = open('ckpt').read() if os.path.exists('ckpt') else ''
        if len(f) == 512: open('ckpt', 'w').write(old + str(f.sum()))""",
}


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_a_fit_that_would_learn_from_other_jobs_is_refused_each_time(folder, kind):
    body = "\n".join(line.strip() for line in CHECKPOINTS[kind].splitlines())
    folder.write("own.py", model(f"{body}\nscale = 2", UNSEEN))
    for _ in range(2):
        done = folder.run(OWN, "-c1", config=[*FIT, "spaces=[sin2,sin3]"], check=False)
        assert done.returncode == 1 and "your model both saves and reads" in done.stdout
        assert "ckpt" in done.stdout and not (folder.folder / OWN).exists()


def test_pretrained_files_logs_caches_and_scratch_are_harmless(folder):
    folder.write("pretrained.txt", "2")
    body = """
if not os.path.exists('log.txt'): open('log.txt', 'w').write('sums')
print(f.sum(), file=open('log.txt', 'a'))
save('last.ckpt', f.sum())
os.makedirs('cache', exist_ok=True)
if not os.path.exists('cache/grid.npy'): np.save('cache/grid.npy', np.ones(f.shape[1]))
keyed = Path(f'cache/{f.sum()}.npy')
if not keyed.exists(): np.save(keyed, f)
assert (np.load(keyed) == f).all()
with tempfile.TemporaryDirectory() as scratch:
    save(scratch + '/best', f.sum()); open(scratch + '/best').read()
scale = np.loadtxt('pretrained.txt') * np.load('cache/grid.npy')[0]"""
    folder.write("own.py", model(body, UNSEEN))
    config = [*FIT, "spaces=[sin2,sin3]"]
    folder.run(OWN, config=config)
    assert scales(folder) == [2, 2] and folder.planned(OWN, config=config) == set()


def test_depends_on_lists_what_cannot_be_tracked(folder):
    folder.write("own.py", model("scale = int(os.popen('cat tables/*').read())"))
    folder.write("solver.py", "def solve(f, x): return 2 * f")
    folder.write("tables/a", "2")
    folder.write("mesh.dat", "")
    config = [*TINY, "models={own: {fit: 'own.py:fit', depends_on: ['tables/*']}}"]
    config.append("equations={mine: {solve: 'solver.py:solve', depends_on: [mesh.dat]}}")
    targets = [OWN, "results/smoke/data/mine/sin2/test.npz"]
    folder.run(*targets, config=config)
    folder.write("mesh.dat", "finer")
    assert folder.planned(*targets, config=config) == {"data/mine/sin2/test"}
    folder.write("tables/b", "1")
    folder.run(OWN, config=config)
    assert scales(folder) == [21]
