"""Whether the learnt metric and size helped, in plain words."""

import pandas as pd

_METRIC = {
    "yes": "The paper's learnt metric beat the plain Procrustes distance.",
    "unclear": "The paper's learnt metric made no clear difference.",
    "no": "The plain Procrustes distance beat the paper's learnt metric.",
}
# For a rival: the verdict if the model beats it, if the difference is within noise, and if the model loses.
_SIZE = {
    "size alone": ("", "", "Size alone does better than this model."),
    "shape alone": ("Size helped.", "Size made no clear difference.", "Size did harm."),
    "shape and size": (
        "Adding size would do harm.",
        "Adding size would make no clear difference.",
        "Adding size would help, if all specimens are on one scale.",
    ),
}


def what_helped(comparisons: pd.DataFrame, *, learnt: bool, sized: bool) -> list[tuple[str, str]]:
    """A short verdict, which may be empty, and the figures behind it."""
    answers = []
    for row in comparisons.to_dict("records"):
        verdict = _SIZE.get(row["key"], ("",) * 3)[
            1 if row["within_noise"] else 0 if row["difference"] > 0 else 2
        ]
        answers.append((_METRIC.get(row["metric_helped"], verdict), row["sentence"]))
    if not comparisons["metric_helped"].isin(_METRIC).any():
        answers.append(("The paper's learnt metric was not compared with the plain Procrustes distance.", ""))
    if not learnt:
        answers.append(("This model relies on no learnt Procrustes metric, so none is drawn.", ""))
    if not comparisons["key"].isin(_SIZE).any():
        answers.append(
            ("Size was used, but not tested." if sized else "Size was neither used nor tested.", "")
        )
    return answers
