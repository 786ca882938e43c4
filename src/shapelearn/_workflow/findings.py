"""The data checks, as warnings from `train` and `predict`."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from shapelearn._core import Array, Specimens, option, warn
from shapelearn.preparation import Finding, check

_SHOWN = 3


class Findings:
    """The first few findings of each kind that still matter once the model has prepared the specimens."""

    def __init__(self, kept: Array, *, reflect: bool) -> None:
        self.numbers = set((kept + 1).tolist())
        self.handled = {"missing", "degenerate", "unlabelled"} | ({"mirrored"} if reflect else set())
        self.first: dict[str, list[str]] = {}
        self.counts: Counter[str] = Counter()

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            unused = finding.landmarks and self.numbers.isdisjoint(finding.landmarks)
            if finding.kind not in self.handled and not unused:
                self.counts[finding.kind] += 1
                if self.counts[finding.kind] <= _SHOWN:
                    self.first.setdefault(finding.kind, []).append(finding.message)

    def warn(self, source: str) -> None:
        for kind, messages in self.first.items():
            more = self.counts[kind] - len(messages)
            warn(f"{source}: {' '.join(messages)}" + f" And {more:,} more like this." * (more > 0))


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
    findings.add(finding for finding in check(specimens, label=label) if not held_together(finding))
    findings.warn(specimens.source)
    if findings.counts["duplicate"] or findings.counts["near-duplicate"]:
        warn(
            "Copies of one specimen can land on both sides of a fold, which flatters the accuracy. "
            f"Leave them out with {option('exclude')}, or keep them together with {option('individual')} or "
            f"{option('group')}."
        )
