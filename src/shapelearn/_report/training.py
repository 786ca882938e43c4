"""The report that `train` writes. It only draws: every number comes from the results."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapelearn._analysis import Results, ShapeAnalysis
from shapelearn._core import Specimens
from shapelearn._evaluation import Evaluation, LandmarkSelection
from shapelearn._io import table_to_csv
from shapelearn._report import analysis_figures, score_figures, shape_figures
from shapelearn._report.answer import what_helped
from shapelearn._report.collection import Collection
from shapelearn._report.methods import measurements, methods_paragraph
from shapelearn._report.narrative import Narrative
from shapelearn._report.page import render
from shapelearn._report.panels import Plate, inline
from shapelearn._report.references import cited_in
from shapelearn._report.tables import Table
from shapelearn._report.viewer import viewer_data

_FORMATS = {
    **dict.fromkeys(["recall", "how_often", "probability", "r_squared"], ".1%"),
    **dict.fromkeys(["share_of_variance", "cumulative"], ".1%"),
    **dict.fromkeys(["share_of_repeats_wrong", "support"], ".0%"),
    **dict.fromkeys(["procrustes", "distance"], ".4f"),
    **dict.fromkeys(["procrustes_p", "mahalanobis_p", "p"], ".2g"),
    **dict.fromkeys(["mahalanobis", "F"], ".2f"),
}


def study_report(
    results: Results, narrative: Narrative, *, formats: Sequence[str] = (), italic: bool = False
) -> dict[str, bytes]:
    """The files "report.html" and "figures/*": each figure as SVG, and in those further formats."""
    parts = [Collection(results, analysis) for analysis in results.parts]
    plates = {"accuracy": [score_figures.performance_plate(results.evaluation)]}
    if results.selection is not None:
        names = {
            number: name
            for part in parts
            for number, name in zip(part.analysis.landmark_numbers, part.names, strict=True)
        }
        plates["selection"] = [score_figures.selection_plate(results.selection, names)]
    for part in parts:
        own = _part_plates(part, tested=results.selection is not None)
        plates |= {part.prefix + key: section for key, section in own.items()}
    figures = {
        f"figures/{panel.name}.{suffix}": content
        for section in plates.values()
        for plate in section
        for panel in plate.panels
        for suffix, content in panel.files(["svg", *formats], italic=italic).items()
    }

    def saved(name: str, matrix_format: str | None = None) -> Table:
        frame = results.tables[name]
        specs = _FORMATS if matrix_format is None else dict.fromkeys(frame, matrix_format)
        return Table(frame, f"tables/{name}.csv", specs, classes_across=matrix_format is not None)

    methods = methods_paragraph(results, narrative)
    learnt = any(part.metric is not None for part in results.parts)
    page = render(
        "training.html",
        results=results,
        narrative=narrative,
        evaluation=results.evaluation,
        source=PurePath(narrative.source).name or narrative.source,
        measurements=measurements(results),
        questions=what_helped(results.evaluation.comparisons, learnt=learnt, sized=narrative.uses_size),
        parts=[(part, viewer_data(part)) for part in parts],
        plates=plates,
        picture=lambda panel: inline(figures[f"figures/{panel.name}.svg"]),
        saved=saved,
        methods=methods,
        references=cited_in(methods),
        formats=["svg", *formats],
        italic=italic,
    )
    return {"report.html": page.encode(), **figures}


def _part_plates(part: Collection, *, tested: bool) -> dict[str, list[Plate]]:
    return {
        "differences": [
            *shape_figures.mean_plates(part),
            *shape_figures.landmark_plates(part, tested=tested),
        ],
        "similarity": analysis_figures.distance_plates(part),
        "variation": [*analysis_figures.ordination_plates(part), shape_figures.specimen_plate(part)],
        "size": analysis_figures.size_plates(part),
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
    """The text of "report.html", "figures/*.svg" and "tables/*.csv", by those names."""
    y, units = np.asarray(labels), None if groups is None else np.asarray(groups)
    part = ShapeAnalysis(specimens, y, units, list(landmark_numbers), metric=model.metric_, seed=seed)
    further = list((tables or {}).items())
    results = Results(evaluation, specimens.ids, y, units, [part], selection, further, True)
    narrative = Narrative(
        source=specimens.source,
        label=label,
        group=group,
        preparation=preparation,
        classifier=model.describe(),
        uses_size=model.use_size,
        replicated="Procrustes ANOVA" in (tables or {}),
        seed=seed,
        warnings=warnings,
        notes=notes,
        sections=[],
        generated=generated,
    )
    files = {name: content.decode() for name, content in study_report(results, narrative).items()}
    return files | {f"tables/{name}.csv": table_to_csv(frame) for name, frame in results.tables.items()}
