"""The experiments that a config defines: the paper's, other readings of it, and the user's own."""

import re
from dataclasses import replace
from pathlib import Path

from spanbench.bench.experiments.experiment import Board, Experiment, Files, board_of, remedy_of
from spanbench.bench.paper.experiments import CURED, READINGS, paper_experiments, under_reading
from spanbench.bench.reports.leaderboard.protocol import SCHEDULE
from spanbench.bench.workflow.config import choose, naming
from spanbench.bench.workflow.schema import Config, Measured, Options
from spanbench.errors import InputError
from spanbench.problems.equation import (
    OWN_SOLVER,
    TWO_POINT,
    SolvedEquation,
    built_in_equations,
    equation_class,
    is_stepped,
)
from spanbench.problems.recipe import Recipe, equation_of
from spanbench.problems.spaces import check_name, is_periodic, ordered


def base_recipe(config: Config) -> Recipe:
    return Recipe(
        n_grid=config.n_grid,
        k=config.diffusivity,
        coefficients=config.coefficients,
        normalization=config.normalization,
        set_size=config.train_count,
    )


def default_experiments(config: Config) -> dict[str, Experiment]:
    """The experiments that `use_experiments: all` stands for: the paper's and the user's."""
    base, models = base_recipe(config), {k: v.models for k, v in config.experiments.items()}
    found = paper_experiments(base, config.spaces, config.order_2d, config.noise_level, models)
    choose(
        list(config.experiments),
        sorted({*found, *built_in_equations()}),
        "experiment",
        "experiments",
    )
    for name, experiment in found.items():
        options = config.experiments.get(name, Options())
        with naming("experiments", name):
            found[name] = _with_options(experiment, options, config)
    for section in ("equations", "datasets"):
        for name, entry in sorted(getattr(config, section).items()):
            with naming(section, name):
                if name in found or name == "all":
                    raise InputError("that name is taken; choose another")
                if section == "datasets":
                    found[name] = _measured(entry)
                    continue
                recipe = replace(base, experiment=name, equation=TWO_POINT, k=1.0)
                if entry.solve:
                    arguments = {"solver": entry.solve, "dimension": entry.dimension}
                    arguments |= {} if entry.periodic is None else {"periodic": entry.periodic}
                    recipe = replace(recipe, equation=OWN_SOLVER, arguments=arguments)
                found[name] = _generated(recipe, entry, config)
    return found


def further_experiments(config: Config, taken: dict[str, Experiment]) -> dict[str, Experiment]:
    """An experiment for each other built-in equation, unless the user has taken its name."""
    found = {}
    for name in sorted(set(built_in_equations()) - set(taken)):
        recipe = replace(base_recipe(config), experiment=name, equation=name)
        make = _in_time if is_stepped(name) else _generated
        with naming("experiments", name):
            found[name] = make(recipe, config.experiments.get(name, Options()), config)
    return found


def _in_time(recipe: Recipe, options: Options, config: Config) -> Experiment:
    """An equation in time has its own grid, and its own spaces unless the config's are periodic."""
    kind, steps = equation_class(recipe.equation), options.trajectory_steps
    recipe = replace(
        recipe, n_grid=kind.n_grid, k=1.0, normalization="space", trajectory_steps=steps
    )
    spaces = ordered(options.spaces or kind.usual_spaces)
    if all(map(is_periodic, config.spaces)):
        spaces = config.spaces
    for space in spaces:
        check_name(space, config.families)
    found = _with_options(Experiment(spaces, options.models, recipe), options, config)
    train_count, test_count = (
        steps * max(1, count // steps) for count in (found.train_count, found.test_count)
    )
    return replace(found, train_count=train_count, test_count=test_count)


def _generated(recipe: Recipe, options: Options, config: Config) -> Experiment:
    if isinstance(equation_of(recipe), SolvedEquation):  # these conventions are for linear ones
        recipe = replace(recipe, k=1.0, normalization="space")
    return _with_options(Experiment(config.spaces, options.models, recipe), options, config)


def _with_options(experiment: Experiment, options: Options, config: Config) -> Experiment:
    """Apply an experiment's options. Top-level `amplitudes` and `test_grids` win over its own."""
    assert experiment.recipe is not None
    if not experiment.is_stepped and (options.spaces or options.trajectory_steps > 1):
        raise InputError("spaces and trajectory_steps are for an equation in time, such as ks")
    return replace(
        experiment,
        amplitudes=sorted({*(config.amplitudes or options.amplitudes)} - {1}),
        test_grids=sorted(
            {*(config.test_grids or options.test_grids)} - {experiment.recipe.n_grid}
        ),
        train_count=min(config.train_count, options.max_train_count),
        test_count=min(config.test_count, options.max_test_count),
        model_changes=options.settings | experiment.model_changes,
    )


def readings(config: Config, poisson: Experiment) -> dict[str, Experiment]:
    """`poisson` again under each other reading, as `poisson-<reading>`."""
    names = choose(config.conventions.readings, list(READINGS), "reading", "conventions")
    found = {name: under_reading(poisson, name, config.conventions.models) for name in names}
    return {f"poisson-{name}": experiment for name, experiment in found.items() if experiment}


def remedies(experiments: dict[str, Experiment]) -> dict[str, Experiment]:
    """For each experiment, a variant that trains on a few of its poor train sets, mended."""
    found = {}
    for name, planned in experiments.items():
        poor = [space for space in planned.spaces if space in CURED]
        poor = poor or [space for space in planned.spaces if space != "fem"][:1]
        if _is_plain(name, planned) and poor and not planned.is_stepped:
            found[remedy_of(name)] = replace(
                planned, base=name, shares=("test",), trains=poor, amplitudes=[], test_grids=[]
            )
    return found


def boards(config: Config, experiments: dict[str, Experiment]) -> dict[str, Board]:
    """For each experiment that can be ranked, its variant under the leaderboard's protocol."""
    in_time = [name for name in built_in_equations() if is_stepped(name)]
    choose(list(config.leaderboard.in_time), in_time, "equation", "leaderboard", "in_time")
    return {
        board_of(name): _board(config, name, planned)
        for name, planned in experiments.items()
        if (name in config.leaderboard.in_time if planned.is_stepped else _is_plain(name, planned))
    }


def _board(config: Config, name: str, planned: Experiment) -> Board:
    assert planned.recipe is not None
    protocol, recipe = config.leaderboard, planned.recipe
    in_time = protocol.in_time[name] if planned.is_stepped else None
    sizes = in_time or (protocol.in_2d if equation_of(recipe).dimension == 2 else protocol)
    train_spaces = (in_time or protocol).train_spaces
    with naming("leaderboard", *(["in_time", name] if in_time else []), "train_spaces"):
        for space in train_spaces:
            check_name(space, config.families)
    board = Board(
        planned.spaces,
        protocol.models,
        recipe,
        base=name,
        trains=[space for space in planned.spaces if space in train_spaces] or planned.spaces,
        model_changes=protocol.model_dump(include=SCHEDULE) | sizes.model_dump(include=SCHEDULE),
        amplitudes=sorted({*protocol.amplitudes} - {1}),
        test_grids=sorted({*protocol.test_grids} - {config.n_grid}),
        train_count=min(config.train_count, sizes.train_count),
        test_count=min(config.test_count, sizes.test_count),
        seeds=sizes.seeds,
        rates=sorted(protocol.rates),
    )
    if not in_time:
        return board
    recipe = replace(recipe, trajectory_steps=in_time.trajectory_steps)
    counts = in_time.model_dump(include={"train_count", "test_count", "rollout_steps"})
    return replace(board, models=protocol.models_in_time, recipe=recipe, test_grids=[], **counts)


def _is_plain(name: str, planned: Experiment) -> bool:
    """Whether an experiment generates all its own sets, on the config's spaces."""
    return planned.recipe is not None and not planned.shares and name != "poisson2d"


def _measured(entry: Measured) -> Experiment:
    """An experiment on a user's files. Each is a test set, and all but `test_files` train too."""
    trained = entry.files or [entry.trajectories or entry.f]
    files = {re.sub(r"\W", "_", Path(file).stem): Path(file) for file in trained + entry.test_files}
    if len(files) < len(trained + entry.test_files):
        raise InputError("two files have the same name, apart from folder and ending; rename one")
    if not entry.files and (entry.test_files or trained == ["f"]):
        raise InputError("name its `files`; or, with no test_files, give one file each as f and u")
    others: list[str | None] = []
    if not entry.files:  # each key is then a file
        others = [entry.u * (not entry.trajectories), entry.x_f, entry.x_u]
        others += [name for name in (entry.weights, entry.mask) if name not in ("equal", "finite")]
    beside = [Path(name) for names in others if names for name in names.split(",")]
    for path in [*files.values(), *beside]:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
    trains, tests = ordered(list(files)[: len(trained)]), ordered(list(files)[len(trained) :])
    # Sets of earlier versions lack these keys, and must not look as if the user changed them.
    unused = {"periodic", "length", "first", "stride", "weights", "mask"} - entry.model_fields_set
    keys = entry.model_dump(exclude={"files", "test_files", "models", "settings", *unused})
    return Experiment(
        trains + tests,
        [*entry.models, "least_squares"] if "all" in entry.models else entry.models,
        files=Files(files, beside, keys),
        trains=trains,
        model_changes=entry.settings,
    )
