"""The data checks, as warnings from `train` and `predict`."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from shapelearn._core import Array, Specimens, counted, listed, option, scale_status, warn
from shapelearn.preparation import Finding, check
from shapelearn.preparation._internal import TINY_CLASS

_SHOWN = 3


class Findings:
    """The first few findings of each kind that still matter once the model has prepared the specimens."""

    def __init__(self, kept: Array, *, reflect: bool) -> None:
        self.numbers = set((kept + 1).tolist())
        self.handled = {"missing", "degenerate", "unlabelled"} | ({"mirrored"} if reflect else set())
        self.first: dict[str, list[Finding]] = {}
        self.counts: Counter[str] = Counter()

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            unused = finding.landmarks and self.numbers.isdisjoint(finding.landmarks)
            if finding.kind not in self.handled and not unused:
                self.counts[finding.kind] += 1
                if self.counts[finding.kind] <= _SHOWN:
                    self.first.setdefault(finding.kind, []).append(finding)

    def warn(self, source: str) -> None:
        for kind, findings in self.first.items():
            more = self.counts[kind] - len(findings)
            warn(f"{source}: {_merged(findings)}" + (f" And {more:,} more like this." if more else ""))


def _merged(findings: Sequence[Finding]) -> str:
    """A fault that several specimens share is spelt out once."""
    faults = {each.message.removeprefix(f"Specimen {each.ids[0]!r}: ") for each in findings}
    if len(faults) > 1 or len(findings) == 1:
        return " ".join(each.message for each in findings)
    return f"In each of the specimens {listed(repr(each.ids[0]) for each in findings)}: {faults.pop()}"


def warn_of_small_classes(labels: Array, scored: Array) -> None:
    """Those that are too small to be scored at all have a warning of their own."""
    classes, counts = np.unique(labels, return_counts=True)
    if (small := classes[scored & (counts < TINY_CLASS)]).size:
        warn(
            f"Under {TINY_CLASS} specimens are too few to learn or to score reliably, as in "
            f"{counted(len(small), 'class', 'classes')}: {listed(small, _SHOWN)}."
        )


def check_reference(
    specimens: Specimens, label: str, kept: Array, reflect: bool, groupings: Sequence[Array | None]
) -> None:
    """Warn of faults in training data. Copies that stay in one fold are none."""

    def held_together(finding: Finding) -> bool:
        members = list(finding.rows)
        return finding.kind.endswith("duplicate") and any(
            groups is not None and len(np.unique(groups[members])) == 1 for groups in groupings
        )

    findings = Findings(kept, reflect=reflect)
    findings.handled.add("tiny class")  # See `warn_of_small_classes`.
    if scale_status(specimens) == "partial":  # The reader has said so, and size is not used.
        findings.handled.add("scale")
    findings.add(finding for finding in check(specimens, label=label) if not held_together(finding))
    findings.warn(specimens.source)
    if findings.counts["duplicate"] or findings.counts["near-duplicate"]:
        warn(
            "Copies of one specimen can land on both sides of a fold, which flatters the accuracy. "
            f"Leave them out with {option('exclude')}, or keep them together with {option('individual')} or "
            f"{option('group')}."
        )
