"""Judging batches of new specimens, while keeping count of what deserves a warning."""

from typing import Any

import numpy as np

from shapelearn._core import (
    Array,
    InputError,
    Specimens,
    counted,
    listed,
    named,
    scale_status,
    warn,
)
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.committee import Judgement
from shapelearn._learning.sizes import relative_sizes
from shapelearn._learning.steps import kept_landmarks
from shapelearn._workflow import columns
from shapelearn._workflow.findings import Findings
from shapelearn._workflow.matching import provenance_of
from shapelearn._workflow.scales import check_new_scale, check_units
from shapelearn.preparation import MatchHandedness, Reference, RemoveAllometry, check

SEPARATOR = "; "
OWN = (
    "are the model's own reference specimens, so their identifications say nothing about its accuracy; "
    "`train` gives the held-out figure"
)
_FAILED = "could not be classified; the column 'note' says why"
_NEAREST = 3
_SAME = 1e-7  # A Procrustes distance, on the landmarks in use, that only a copy comes within.


class Judge:
    def __init__(self, model: ShapeClassifier, size_column: str | None) -> None:
        self.model, self.known = model, provenance_of(model)
        self.ids = np.array(self.known.ids, dtype=object)
        self.names = set(self.known.ids)
        self.size_column = size_column or self.known.size_column
        if (model._sizes is None) != (self.size_column is None):
            raise InputError(
                "The model takes no measured size, so --size-column does not apply."
                if model._sizes is None
                else "The model uses a measured size; name its column with --size-column."
            )
        self.kept = kept_landmarks(model._steps, model.reference_.shape[1])
        self.reference = Reference(model.reference_, model.reference_labels_)
        self.findings = Findings(self.kept, reflect=self._has_step(MatchHandedness))
        self.findings.handled.add("scale")  # Where it matters, it is refused.
        self.source, self.total = "", 0
        self.counts = dict.fromkeys([OWN, _FAILED], 0)
        self.examples: dict[str, list[str]] = {OWN: [], _FAILED: []}

    def __call__(self, batch: Specimens) -> tuple[Judgement, dict[str, Any]]:
        """The judgement, and the columns nearest, landmarks_used and note."""
        sizes = None if self.size_column is None else columns.size_column(batch, self.size_column)
        self._check_sizes(batch, sizes)
        with named(batch.ids, batch.source):
            judgement, details = self.model._judge(batch.coordinates, sizes, _NEAREST)
        self.findings.add(check(batch, reference=self.reference))
        own, notes = self.reference.find(batch.coordinates), details["note"]
        nearest = np.array([rows[0] if rows else -1 for rows in details["nearest"]])
        own = np.where((details.pop("distance") < _SAME) | self._namesakes(batch, nearest), nearest, own)
        for row in np.flatnonzero(own >= 0):
            remark = f"the model's own reference specimen {self.ids[own[row]]}"
            notes[row] = SEPARATOR.join(filter(None, [notes[row], remark]))
        self.source, self.total = batch.source, self.total + len(batch)
        for fault, chosen in (OWN, own >= 0), (_FAILED, np.isnan(judgement.typicalities)):
            self.counts[fault] += int(chosen.sum())
            self.examples[fault] = [*self.examples[fault], *batch[chosen].ids][:3]
        details["nearest"] = [SEPARATOR.join(self.ids[list(rows)]) for rows in details["nearest"]]
        return judgement, details

    def warn(self) -> None:
        self.findings.warn(self.source)
        for fault, count in self.counts.items():
            if count:
                warn(
                    f"{self.source}: {count:,} of {counted(self.total, 'specimen')} "
                    f"(such as {listed(self.examples[fault])}) {fault}."
                )

    def _namesakes(self, batch: Specimens, nearest: Array) -> Array:
        """Other programs' exports alter shapes a little. Ids such as 1, 2, 3 also recur, but lie anywhere."""
        same = (self.ids[nearest] == np.array(batch.ids, dtype=object)) & (nearest >= 0)
        return np.asarray(same & (2 * same.sum() > sum(name in self.names for name in batch.ids)))

    def _has_step(self, kind: type) -> bool:
        return any(isinstance(step, kind) for step in self.model._steps)

    def _check_sizes(self, batch: Specimens, measured: Array | None) -> None:
        """The first batch speaks for the file's units. After it, an odd size makes a specimen unknown."""
        model, first = self.model, self.total == 0
        if first and measured is not None and model._sizes is not None:
            check_units(measured, model._sizes, batch.source)
        if (model.use_size and measured is None) or self._has_step(RemoveAllometry):
            check_new_scale(batch, self.known.scale)
            if first and {scale_status(batch), self.known.scale} != {"scaled"}:
                new, known = batch.coordinates[:, self.kept], model.reference_[:, self.kept]
                template = known[np.isfinite(known).sum(axis=(1, 2)).argmax()]
                check_units(relative_sizes(new, template), relative_sizes(known, template), batch.source)
