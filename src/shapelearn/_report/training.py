"""The report that `train` writes."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapelearn._core import Specimens
from shapelearn._evaluation import Evaluation, LandmarkSelection
from shapelearn._geometry import pairwise
from shapelearn._io import table_to_csv
from shapelearn._report import score_figures, shape_figures
from shapelearn._report.answer import what_helped
from shapelearn._report.collection import Collection
from shapelearn._report.methods import methods_paragraph, references
from shapelearn._report.page import render
from shapelearn._report.panels import Plate
from shapelearn._report.tables import Table, class_table, distance_table, misidentified, mistakes
from shapelearn._report.viewer import viewer_data

_NAMED_MISTAKES = 5
_FORMATS = {
    "recall": ".1%",
    "how_often": ".1%",
    "probability": ".1%",
    "share_of_repeats_wrong": ".0%",
    "procrustes": ".4f",
    "procrustes_p": ".2g",
    "mahalanobis": ".2f",
    "mahalanobis_p": ".2g",
}


def training_report(
    *,
    specimens: Specimens,
    landmark_numbers: Sequence[int],
    labels: ArrayLike,
    groups: ArrayLike | None,
    model: Any,
    evaluation: Evaluation,
    label: str,
    group: str | None = None,
    seed: int = 0,
    preparation: Sequence[str] = (),
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
    selection: LandmarkSelection | None = None,
    tables: Mapping[str, pd.DataFrame] | None = None,
    generated: bool = False,
) -> dict[str, str]:
    """The text of "report.html", "figures/*.svg" and "tables/*.csv", by those names.

    `specimens` are the rows that were evaluated, with prepared and complete coordinates, and
    `landmark_numbers` their landmarks' numbers in the user's file, which `selection` must use too. `model` is
    a fitted ShapeClassifier. `label` and `group` name the columns. `preparation` is in sentences, and
    `tables` are further tables, by title.
    """
    data = Collection(specimens, landmark_numbers, labels, groups, model.metric_, seed)
    errors = mistakes(evaluation)
    pair = _hardest_pair(data, errors)
    saved: dict[str, pd.DataFrame] = {}

    def save(name: str, frame: pd.DataFrame) -> Table:
        stem = re.sub(r"\W+", "_", name.lower()).strip("_")
        while f"tables/{stem}.csv" in saved:
            stem += "_"
        saved[f"tables/{stem}.csv"] = frame
        return Table(frame, f"tables/{stem}.csv", _FORMATS)

    landmark_plates, landmark_frame = _landmarks(data, selection)
    ordination_plates, score_frame = _ordinations(data, specimens.ids)
    plates = {
        "accuracy": [score_figures.performance_plate(evaluation)],
        "differences": [*shape_figures.mean_plates(data, pair), *landmark_plates],
        "variation": [*ordination_plates, shape_figures.specimen_plate(data)],
    }
    save("confusion", _with_index(evaluation.confusion.rename_axis(index="true class")))
    save("comparisons", evaluation.comparisons)
    save("landmarks", landmark_frame)
    save("scores", score_frame)
    if evaluation.calibration is not None:
        save("calibration", evaluation.calibration)
    if selection is not None:
        save("accuracy by landmarks", selection.curve)

    distances, how = distance_table(data)
    methods = methods_paragraph(
        data,
        evaluation,
        classifier=" ".join([*preparation, model.describe()]),
        distances=how,
        label=label,
        group=group,
        generated=generated,
    )
    group_names = None if groups is None else np.asarray(groups)
    page = render(
        "training.html",
        source=PurePath(specimens.source).name or specimens.source,
        data=data,
        evaluation=evaluation,
        label=label,
        group=group,
        generated=generated,
        mistakes=errors.head(_NAMED_MISTAKES).to_dict("records"),
        questions=what_helped(evaluation.comparisons, learnt=data.factor is not None, sized=model.use_size),
        warnings=warnings,
        notes=notes,
        selection=selection,
        plates=plates,
        viewer=viewer_data(data, pair),
        classes=save("classes", class_table(evaluation, data.classes, data.codes)),
        distances=save("class distances", distances),
        distance_method=how,
        misidentified=save("misidentified", misidentified(evaluation, specimens.ids, group_names)),
        further={title: save(title, _with_index(frame)) for title, frame in (tables or {}).items()},
        methods=methods,
        references=references(methods),
    )
    panels = [panel for section in plates.values() for plate in section for panel in plate.panels]
    return {
        "report.html": page,
        **{f"figures/{panel.name}.svg": panel.svg for panel in panels},
        **{file: table_to_csv(frame) for file, frame in saved.items()},
    }


def _hardest_pair(data: Collection, errors: pd.DataFrame) -> list[int]:
    """The two classes most often confused; without any confusion, those with the closest means."""
    codes = (
        pd.Index(data.classes).get_indexer(errors[["label", "taken_for"]].to_numpy().ravel()).reshape(-1, 2)
    )
    codes = codes[(codes >= 0).all(axis=1)]
    if len(codes):
        return sorted(codes[0].tolist())
    distances = pairwise(data.means)
    np.fill_diagonal(distances, np.inf)
    return sorted(divmod(int(distances.argmin()), len(distances)))


def _landmarks(data: Collection, selection: LandmarkSelection | None) -> tuple[list[Plate], pd.DataFrame]:
    values = shape_figures.landmark_table(data)
    frame = pd.DataFrame({"landmark": data.numbers, "name": data.names, **values})
    # Any two landmarks have the same shape, so of three, each is worth everything.
    plates = [shape_figures.landmark_plate(data, values, selection is not None)] if data.landmarks > 3 else []
    if selection is not None:
        plates.append(
            score_figures.selection_plate(selection, dict(zip(data.numbers, data.names, strict=True)))
        )
        frame = frame.merge(selection.ranking, on="landmark", how="outer")
    return plates, frame


def _ordinations(data: Collection, ids: Sequence[str]) -> tuple[list[Plate], pd.DataFrame]:
    rows, found = shape_figures.ordinations(data)
    frame = pd.DataFrame({"id": [ids[row] for row in rows], "label": data.classes[data.codes[rows]]})
    for short, ordination in found.items():
        for axis, column in enumerate(ordination.scores.T, 1):
            frame[f"{short}{axis}"] = column
    return [shape_figures.ordination_plate(data, rows, *item) for item in reversed(found.items())], frame


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that holds names becomes the first column."""
    unnamed = frame.index.name is None and frame.index.dtype.kind == "i"
    return frame if unnamed else frame.reset_index(allow_duplicates=True)
