"""The rule that a held-out record gives, and the verdicts under it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from shapelearn._core import Array
from shapelearn._decisions.groups import correlation_within_groups, pooled
from shapelearn._decisions.plausible import CLEAR_ODDS, COVERAGE, conformal_threshold, plausible_classes
from shapelearn._decisions.probabilities import fit_power, posterior
from shapelearn._decisions.record import HeldOut
from shapelearn._decisions.strangers import UNKNOWN_BELOW, typicalities
from shapelearn._scoring import Evidence

VERDICTS = ("identified", "unsure", "unknown")
IDENTIFIED, UNSURE, UNKNOWN = range(3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule:
    """Every number that a decision depends on besides the evidence. A model file keeps them."""

    priors: Array
    power: float
    thresholds: Array  # The probability at which each class becomes plausible.
    coverage: float
    clear_odds: float
    known_strangeness: Array  # Sorted.
    unknown_below: float
    group_correlation: float


class Decisions(NamedTuple):
    """A row per specimen or group. One that could not be classified has NaN, and is unknown."""

    probabilities: Array  # (n, n_classes)
    typicalities: Array
    plausible: Array  # A mask (n, n_classes).
    verdicts: Array  # Places in VERDICTS.

    @property
    def judged(self) -> Array:
        return np.asarray(np.isfinite(self.typicalities))

    def take(self, rows: Array) -> "Decisions":
        return Decisions._make(values[rows] for values in self)

    def put(self, rows: Array, decisions: "Decisions") -> None:
        for whole, values in zip(self, decisions, strict=True):
            whole[rows] = values


def undecided(count: int, n_classes: int) -> Decisions:
    probabilities = np.full((count, n_classes), np.nan)
    plausible = np.zeros(probabilities.shape, dtype=bool)
    return Decisions(probabilities, np.full(count, np.nan), plausible, np.full(count, UNKNOWN))


def fit_rule(record: HeldOut, priors: Array) -> Rule:
    power = fit_power(record)
    probabilities = posterior(record.scores, power, priors)
    threshold = conformal_threshold(probabilities[np.arange(len(probabilities)), record.codes])
    return Rule(
        priors=priors,
        power=power,
        thresholds=np.full(len(priors), threshold),
        coverage=COVERAGE,
        clear_odds=CLEAR_ODDS,
        known_strangeness=np.sort(record.strangeness),
        unknown_below=UNKNOWN_BELOW,
        group_correlation=correlation_within_groups(probabilities, record.codes, record.groups),
    )


def decide(evidence: Evidence, rule: Rule) -> Decisions:
    probabilities = posterior(evidence.scores, rule.power, rule.priors)
    return _verdicts(
        probabilities, typicalities(evidence.distances.min(axis=1), rule.known_strangeness), rule
    )


def decide_groups(specimens: Decisions, groups: Array, rule: Rule) -> tuple[Decisions, Array]:
    """A row per group code, and how many of each group's specimens find its likeliest class implausible."""
    result = undecided(groups.max() + 1, len(rule.priors))
    specimens, groups = specimens.take(specimens.judged), groups[specimens.judged]
    if len(groups):
        found, codes = np.unique(groups, return_inverse=True)
        probabilities = pooled(specimens.probabilities, codes, rule.priors, rule.group_correlation)
        typical = pd.Series(specimens.typicalities).groupby(codes).median().to_numpy()
        result.put(found, _verdicts(probabilities, typical, rule))
    agree = specimens.plausible[np.arange(len(groups)), result.probabilities.argmax(axis=1)[groups]]
    return result, np.bincount(groups[~agree], minlength=len(result.verdicts))


def _verdicts(probabilities: Array, typical: Array, rule: Rule) -> Decisions:
    plausible = plausible_classes(probabilities, rule.thresholds, rule.coverage, rule.clear_odds)
    verdicts = np.where(plausible.sum(axis=1) == 1, IDENTIFIED, UNSURE)
    verdicts[typical < rule.unknown_below] = UNKNOWN
    return Decisions(probabilities, typical, plausible, verdicts)
