"""The whole job on generated faces, which needs no files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shapelearn._core import written_whole
from shapelearn._faces import pinocchio_faces
from shapelearn._io import write, write_table
from shapelearn._report import pinocchio_figure
from shapelearn._workflow.predicting import predict
from shapelearn._workflow.tally import Tally
from shapelearn._workflow.training import train


def demonstrate(folder: Path) -> Iterator[str]:
    """Write the files, and yield a paragraph for each stage."""
    svg, shares = pinocchio_figure()
    with written_whole(folder / "pinocchio.svg") as scratch:
        scratch.write_text(svg, encoding="utf-8")
    fits = "; ".join(f"{name.lower()}, {share:.1%}" for name, share in shares.items())
    yield (
        "Two generated faces differ only in the tip of the nose. Least squares smears that over the head; a "
        f"resistant fit does not. The share of the squared residual that stays on the nose: {fits}."
    )

    reference = pinocchio_faces(30, classes=3).specimens
    study = train(reference, "face")
    replace(study, _sources=study._sources._replace(generated=True)).save(folder)
    write(replace(reference, wireframe=None), folder / "generated_reference.csv")
    yield f"Trained on {len(reference)} generated faces.\n{study}"

    new = pinocchio_faces(5, classes=3, seed=1).specimens
    new = replace(new, ids=[f"new {name}" for name in new.ids])
    table = predict(study.model, new, label="face", report=folder / "identifications.html")
    write(replace(new, wireframe=None), folder / "generated_new.csv")
    tally = Tally(study.model.classes_, "new generated face")
    write_table(tally.counting(table), folder / "identifications.csv")
    yield str(tally)
    yield f"Open {folder / 'report.html'}, {folder / 'identifications.html'} and {folder / 'pinocchio.svg'}."
