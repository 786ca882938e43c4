"""Judging batches of new specimens, while keeping count of what deserves a warning."""

import numpy as np

from shapelearn._core import Array, InputError, Specimens, counted, listed, named, option, scale_status, warn
from shapelearn._io import numbers_of
from shapelearn._models import Identifications, Identifier, Model, relative_sizes
from shapelearn._workflow.findings import Findings
from shapelearn._workflow.prediction_tables import with_remark
from shapelearn._workflow.scales import check_new_scale, check_units
from shapelearn._workflow.shifts import is_shifted, shift_warning
from shapelearn.preparation import Reference, check
from shapelearn.preparation._internal import usable_outlines, why_untraced

OWN = (
    "are the model's own reference specimens, so their identifications say nothing about its accuracy; "
    "`train` gives the held-out figure"
)
_FAILED = "could not be classified; the column 'note' says why"
_NEAREST = 3
_EXAMPLES = 3
_SAME = 1e-7  # A Procrustes distance, on the landmarks in use, that only a copy comes within.


class Judge:
    def __init__(self, model: Model, size_column: str | None) -> None:
        self.model, self.identifier, reference = model, Identifier(model), model.reference
        self.ids, self.names = np.array(reference.ids, dtype=object), set(reference.ids)
        self.size_column = size_column or reference.provenance.size_column
        if (reference.sizes is None) != (self.size_column is None):
            raise InputError(
                f"The model takes no measured size, so {option('size_column')} does not apply."
                if reference.sizes is None
                else f"The model uses a measured size; name its column with {option('size_column')}."
            )
        self.checker = Reference(reference.coordinates, reference.labels)
        self.findings = Findings(model.preparation.kept, reflect=model.preparation.reflects)
        self.findings.handled.add("scale")  # Where it matters, it is refused.
        self.source, self.total, self.shifted = "", 0, False
        self.counts = dict.fromkeys([OWN, _FAILED], 0)
        self.examples: dict[str, list[str]] = {OWN: [], _FAILED: []}

    def __call__(self, batch: Specimens) -> Identifications:
        sizes = self.sizes(batch)
        self._check_sizes(batch, sizes)
        with named(batch.ids, batch.source):
            found = self.identifier(batch.coordinates, sizes, nearest=_NEAREST)
        if self.total == 0:
            self.shifted = is_shifted(self.model, batch.coordinates, sizes, found)
        self.findings.add(check(batch, reference=self.checker))
        if batch.outline:
            rows = np.flatnonzero(~usable_outlines(batch.coordinates))
            found.notes[rows] = [f"not classified: it {why}" for why in why_untraced(batch, rows)]
        nearest = found.nearest[:, 0]
        copies = (found.nearest_distances < _SAME) | self._namesakes(batch, nearest)
        own = np.where(copies, nearest, self.checker.find(batch.coordinates))
        for row in np.flatnonzero(own >= 0):
            found.notes[row] = with_remark(
                found.notes[row], f"the model's own reference specimen {self.ids[own[row]]}"
            )
        self.source, self.total = batch.source, self.total + len(batch)
        for fault, chosen in (OWN, own >= 0), (_FAILED, ~found.decisions.judged):
            self.counts[fault] += int(chosen.sum())
            ids = [batch.ids[row] for row in np.flatnonzero(chosen)[:_EXAMPLES]]
            self.examples[fault] = [*self.examples[fault], *ids][:_EXAMPLES]
        return found

    def sizes(self, batch: Specimens) -> Array | None:
        return None if self.size_column is None else numbers_of(batch, self.size_column)

    def warn(self) -> None:
        # Landmarks that are swapped or mirrored throughout shift a batch too, and have a better remedy.
        if (
            self.shifted
            and 2 * (self.findings.counts["swap"] + self.findings.counts["mirrored"]) < self.total
        ):
            warn(shift_warning(self.source, bridged=self.model.redigitised is not None))
            for kind in "outlier", "stray":
                self.findings.first.pop(kind, None)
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
        return np.asarray(same & (2 * same.sum() > sum(map(self.names.__contains__, batch.ids))))

    def _check_sizes(self, batch: Specimens, measured: Array | None) -> None:
        """The first batch speaks for the file's units. After it, an odd size makes a specimen unknown."""
        model, reference, first = self.model, self.model.reference, self.total == 0
        if first and measured is not None and reference.sizes is not None:
            check_units(measured, reference.sizes, batch.source)
        if (model.settings.use_size and measured is None) or model.preparation.uses_centroid_size:
            check_new_scale(batch, reference.provenance.scale)
            if first and {scale_status(batch), reference.provenance.scale} != {"scaled"}:
                for part in model.preparation.given_in_parts:
                    new, known = batch.coordinates[:, part], reference.coordinates[:, part]
                    template = known[np.isfinite(known).sum(axis=(1, 2)).argmax()]
                    check_units(relative_sizes(new, template), relative_sizes(known, template), batch.source)
