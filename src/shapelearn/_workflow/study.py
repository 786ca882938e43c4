"""What `train` returns, and the folder that it saves."""

import json
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from shapelearn._core import Array, PathLike, Section, Specimens, with_landmarks, written_whole
from shapelearn._evaluation import Evaluation, LandmarkSelection
from shapelearn._io import table_to_csv
from shapelearn._models import ShapeClassifier, model_of
from shapelearn._statistics import merged_groups
from shapelearn._storage import MODEL_NAME, write_model
from shapelearn._version import __version__

_SUMMARY = "summary.json"
_SIDE_FILE = re.compile(r"figures/\w+\.svg|tables/\w+\.csv")


class Sources(NamedTuple):
    """What the report says beyond the model and its scores."""

    label: str
    group: str | None
    individual: str | None
    groups: Array | None
    individuals: Array | None
    preparation: list[str]
    tables: dict[str, pd.DataFrame]
    generated: bool = False
    sections: Sequence[Section] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A fitted model and the evidence for it, which only `train` makes. Print it for a summary.

    Attributes
    ----------
    model : ShapeClassifier
        Fitted to all the specimens.
    evaluation : Evaluation
        From held-out specimens. Its `predictions` also have the column `id`.
    specimens : Specimens
        Those that were used, to whose rows the evaluation refers.
    selection : LandmarkSelection or None
    notes : list of str
        Sentences on allometry, repeatability and approximation.
    warnings : list of str
        The warnings about the data, which the report repeats.
    """

    model: ShapeClassifier
    evaluation: Evaluation
    specimens: Specimens
    selection: LandmarkSelection | None
    notes: list[str]
    warnings: list[str]
    _sources: Sources

    def __repr__(self) -> str:
        return f"<Study of {self._sources.label!r} in {self.specimens.source}: {self.evaluation!r}>"

    def __str__(self) -> str:
        notes = "\n".join([*self._sources.preparation, *self.notes])
        sections = ["\n".join(section.sentences) for section in self._sources.sections]
        return "\n\n".join(str(part) for part in (self.evaluation, *sections, self.selection, notes) if part)

    def save(self, folder: PathLike) -> None:
        """Write model.shapelearn, summary.json, predictions.csv, report.html, figures/ and tables/.

        An earlier study in the folder is replaced only once all the new files are written.
        """
        texts = self._report()
        summary = self._summary() | {"files": sorted(filter(_SIDE_FILE.fullmatch, texts))}
        texts[_SUMMARY] = json.dumps(summary, indent=2, ensure_ascii=False) + "\n"
        texts["predictions.csv"] = table_to_csv(self._predictions())
        outdated = _side_files(Path(folder, _SUMMARY)) - set(texts)
        with ExitStack() as pending:
            write_model(self.model, pending.enter_context(written_whole(Path(folder, MODEL_NAME))))
            for name, text in texts.items():
                scratch = pending.enter_context(written_whole(Path(folder, name)))
                scratch.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        for name in outdated:
            with suppress(OSError):
                Path(folder, name).unlink()

    def _predictions(self) -> pd.DataFrame:
        table, sources = self.evaluation.predictions, self._sources
        shown = pd.DataFrame(
            {
                "id": table["id"],
                "label": table["predicted"],
                "probability": table["probability"],
                "known_label": table["label"],
                "correct": table["predicted"] == table["label"],
                "repeat": table["repeat"] + 1,
                "fold": table["fold"] + 1,
            }
        )
        for name, values in ("group", sources.groups), ("individual", sources.individuals):
            if values is not None:
                shown[name] = values[table["specimen"]]
        return shown

    def _summary(self) -> dict[str, Any]:
        count, _, dimensions = self.specimens.coordinates.shape
        sources, selection = self._sources, self.selection
        return self.evaluation.to_dict() | {
            "source": self.specimens.source,
            "label": sources.label,
            "group": sources.group,
            "individual": sources.individual,
            "specimens": count,
            "landmarks": len(model_of(self.model).preparation.kept),
            "dimensions": dimensions,
            "method": self.model.method,
            "use_size": self.model.use_size,
            "preparation": sources.preparation,
            "notes": [*self.evaluation.notes, *self.notes],
            "warnings": self.warnings,
            "landmark_ranking": None if selection is None else selection.ranking["landmark"].tolist(),
            "enough_landmarks": None if selection is None else int(selection.enough),
            "seed": self.model.random_state,
            "version": __version__,
            **{section.key: section.summary for section in sources.sections},
        }

    def _report(self) -> dict[str, str]:
        from shapelearn._report import training_report  # Matplotlib is slow to load.

        given, sources = self.specimens, self._sources
        kept = model_of(self.model).preparation.kept
        groups = sources.individuals if sources.groups is None else sources.groups
        if sources.groups is not None and sources.individuals is not None:
            units = merged_groups(pd.factorize(sources.groups)[0], pd.factorize(sources.individuals)[0])
            groups = pd.Series(sources.groups).groupby(units).transform("first").to_numpy()
        return training_report(
            specimens=with_landmarks(given, kept, model_of(self.model).prepared),
            landmark_numbers=(kept + 1).tolist(),
            labels=self.model.reference_labels_,
            groups=groups,
            model=self.model,
            evaluation=self.evaluation,
            label=sources.label,
            group=sources.group or sources.individual,
            seed=model_of(self.model).seed,
            preparation=sources.preparation,
            warnings=self.warnings,
            notes=self.notes,
            selection=self.selection,
            tables=sources.tables,
            generated=sources.generated,
        )


def _side_files(summary: Path) -> set[str]:
    """The figures and tables of an earlier study, which would pass for this one's if they stayed."""
    try:
        return set(filter(_SIDE_FILE.fullmatch, json.loads(summary.read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError):
        return set()
