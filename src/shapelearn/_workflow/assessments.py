"""What `train` concludes from the cross-validation, beyond the accuracy."""

from dataclasses import replace

import numpy as np

from shapelearn._core import Section
from shapelearn._evaluation import CrossValidation, Evaluation
from shapelearn._models import Model, Validation
from shapelearn._workflow.part_section import part_section
from shapelearn._workflow.training_data import TrainingData


def assessments(model: Model, data: TrainingData, validated: CrossValidation) -> list[Section]:
    """In the order in which they are shown. One that does not apply is None."""
    sections: list[Section | None] = [
        part_section(model, validated),
    ]
    return [section for section in sections if section is not None]


def with_validation(model: Model, evaluation: Evaluation, warnings: list[str]) -> Model:
    validation = Validation(
        balanced_accuracy=evaluation.balanced_accuracy,
        interval=evaluation.interval,
        chance=evaluation.chance,
        scheme=evaluation.scheme,
        n_specimens=int(evaluation.predictions["specimen"].nunique()),
        recall=evaluation.recall.reindex(model.reference.classes).to_numpy(np.float64),
        warnings=[str(warning) for warning in warnings],
    )
    return replace(model, reference=replace(model.reference, validation=validation))
