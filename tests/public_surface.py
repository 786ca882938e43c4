"""What a program written against shapelearn can rely on: names, arguments, flags and outputs.

With a release installed, `python tests/public_surface.py` records its surface in data/released_surface.json.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import tempfile
import typing
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.base import BaseEstimator
from support import DATA, classes_of_shapes

import shapelearn as sl
from shapelearn._cli import main
from shapelearn._cli.app import app

RECORD = DATA / "released_surface.json"
MODULES = {"sl": sl, "kernels": sl.kernels, "plots": sl.plots, "preparation": sl.preparation}
NEVER_CALLED = ("DataWarning", "InputError", "Study")  # Only `train` makes a study.
INHERITED = ("fit_transform", "get_params", "score", "set_params")  # The rest varies with scikit-learn.


def specimens():
    X, y = classes_of_shapes(per_class=16, classes=2, landmarks=5)
    rows = np.arange(len(X))
    return sl.Specimens(X, table={"label": y, "nest": rows // 4, "animal": rows // 2})


def instances():
    """One of each public class, fitted or as its function returns it."""
    given, steps = specimens(), sl.preparation
    X, y = given.coordinates, given.table["label"].to_numpy(str)
    distances = sl.procrustes_distances(X)
    study = sl.train(given, "label", method="lda", cv=2, repeats=1, select_landmarks=True)
    estimators = [
        sl.FisherMetric(),
        sl.GeneralizedProcrustes(),
        sl.ProcrustesKernelPCA(),
        sl.ProcrustesNearestMean(),
        sl.ProcrustesSVC(),
        sl.ShapeClassifier(),
        sl.WhiteningMetric(),
        steps.EstimateMissing(),
        steps.MatchHandedness(),
        steps.RemoveAllometry(),
        steps.SelectLandmarks([0, 1, 2]),
        steps.SlideSemilandmarks([[0, 1, 2]]),
        steps.Symmetrize([[0, 1]]),
    ]
    made = [
        *(estimator.fit(X, y) for estimator in estimators),
        sl.kernels.KernelEmbedding().fit(sl.procrustes_kernel(X)),
        sl.kernels.diagnose_distances(distances),
        sl.plots.principal_components(X),
        steps.allometry(X, y),
        steps.check(given[[0, *range(len(given))]])[0],
        steps.repeatability(X, given.table["animal"]),
        given,
        study,
        study.evaluation,
        study.selection,
    ]
    tables = {"class_distances": sl.class_distances(X, y, permutations=9)}
    tables["predict"] = sl.predict(study.model, given, label="label")
    return {type(each).__name__: each for each in made} | tables


def attributes(instance):
    own = [base for base in type(instance).__mro__ if base.__module__.startswith("shapelearn")]
    names = {*getattr(instance, "__dict__", ()), *(name for base in own for name in vars(base))}
    if isinstance(instance, BaseEstimator):
        names = {name for name in names if not name.endswith("_request")} | set(INHERITED)
    return sorted(name for name in names if not name.startswith("_") and hasattr(instance, name))


def arguments(function):
    """As they are written, such as ["X", "y=None", "*", "groups=None"]."""
    written = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and "*" not in written:
            written.append("*")
        if each.name != "self" and not each.name.startswith("_"):
            written.append(str(each.replace(annotation=each.empty)))
    return written


def signatures(made):
    found = {}
    for prefix, module in MODULES.items():
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value) and name not in NEVER_CALLED:
                found[f"{prefix}.{name}"] = arguments(value)
    for kind, instance in made.items():
        for name in [] if isinstance(instance, pd.DataFrame) else attributes(instance):
            if name not in INHERITED and inspect.ismethod(method := getattr(instance, name)):
                found[f"{kind}.{name}"] = arguments(method)
    return found


def literals(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [value for inner in typing.get_args(hint) for value in literals(inner)]


def flags():
    """For each command, its arguments in order; for each flag, its default and its choices."""
    commands, defaults, choices = {}, {}, {}
    group = typer.main.get_command(app)
    functions = {each.callback.__name__: each.callback for each in app.registered_commands}
    functions["shapelearn"] = app.registered_callback.callback
    for name, command in {"shapelearn": group, **group.commands}.items():
        hints = typing.get_type_hints(functions[name])
        commands[name] = [each.metavar for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            for flag in [*each.opts, *each.secondary_opts] if each.param_type_name == "option" else []:
                takes = "switch" if each.is_flag else "value"
                defaults[f"{name} {flag}"] = f"{takes}, {'required' if each.required else each.default}"
                if allowed := literals(hints[each.name]):
                    choices[f"{name} {flag}"] = allowed
    return {"commands": commands, "flags": defaults, "choices": choices}


def run(line):
    quiet = io.StringIO()
    with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
        try:
            main(line.split())
        except SystemExit as ended:
            if ended.code:
                raise RuntimeError(f"{line}: {quiet.getvalue()}") from None


def keys(value, path):
    """The keys of every object in some JSON."""
    if isinstance(value, list) and value:
        yield from keys(value[0], path)
    elif isinstance(value, dict):
        yield path, list(value)
        for key, inner in value.items():
            yield from keys(inner, f"{path}/{key}")


def written():
    """The files that the commands write, and their columns or keys."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sl.write(specimens(), "given.csv")
        quick = "--method lda --cv 2 --repeats 1 --select-landmarks"
        run(f"train given.csv --label label --group nest --individual animal -o study {quick}")
        run("predict study given.csv -o plain.csv")
        run("predict study given.csv --label label -o labelled.csv")
        run("predict study given.csv --label label --group nest -o grouped.csv")
        run("convert given.csv --format long -o long.csv")
        run("align given.csv -o aligned.csv")
        run("distances given.csv -o distances.csv")
        files = sorted(path.as_posix() for path in Path().rglob("*.*"))
        columns = {name: list(pd.read_csv(name, nrows=0)) for name in files if name.endswith(".csv")}
        columns.update(keys(json.loads(Path("study/summary.json").read_bytes()), "study/summary.json"))
    return files, columns


def surface():
    with warnings.catch_warnings(action="ignore", category=sl.DataWarning):
        made = instances()
        files, columns = written()
    members = {}
    for kind, instance in made.items():
        if isinstance(instance, pd.DataFrame):
            columns[kind] = list(instance)
            continue
        members[kind] = attributes(instance)
        if isinstance(instance, tuple):
            columns[kind] = list(instance._fields)
        for name in members[kind] if dataclasses.is_dataclass(instance) else []:
            if isinstance(table := getattr(instance, name), pd.DataFrame):
                columns[f"{kind}.{name}"] = list(table)
    return {
        "names": {name: sorted(module.__all__) for name, module in MODULES.items()} | members,
        "arguments": signatures(made),
        "files": {"written": files},
        "columns": columns,
    } | flags()


if __name__ == "__main__":
    sections = [
        f"{json.dumps(section)}: {{\n"
        + ",\n".join(f" {json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
        + "\n}"
        for section, entries in surface().items()
    ]
    RECORD.write_text("{\n" + ",\n".join(sections) + "\n}\n")
