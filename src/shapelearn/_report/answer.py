"""Whether the learnt metric and size helped, in plain words."""

import pandas as pd

# For a rival: the verdict if the model beats it, if the difference is within noise, and if the model loses.
_METRIC = (
    "Learning which differences count beat the plain Procrustes distance.",
    "Learning which differences count made no clear difference.",
    "The plain Procrustes distance did better than learning which differences count.",
)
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
        verdicts = _METRIC if learnt and row["key"] == "procrustes" else _SIZE.get(row["key"], ("",) * 3)
        answers.append(
            (verdicts[1 if row["within_noise"] else 0 if row["difference"] > 0 else 2], row["sentence"])
        )
    if not learnt:
        answers.append(("No metric was learnt.", ""))
    elif not any(verdict in _METRIC for verdict, _ in answers):
        answers.append(("The learnt metric was not compared with the plain one.", ""))
    if not comparisons["key"].isin(_SIZE).any():
        answers.append(
            ("Size was used, but not tested." if sized else "Size was neither used nor tested.", "")
        )
    return answers
