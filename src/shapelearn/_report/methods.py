"""The methods paragraph and its references."""

import platform
from importlib.metadata import version

from shapelearn._core import counted
from shapelearn._evaluation import Evaluation
from shapelearn._report.collection import Collection
from shapelearn._version import __version__

_REFERENCES = {
    "Bookstein 1989": "Bookstein, F. L. (1989). Principal warps: thin-plate splines and the decomposition of "
    "deformations. IEEE Transactions on Pattern Analysis and Machine Intelligence 11, 567–585.",
    "Dryden and Mardia 1998": "Dryden, I. L. and Mardia, K. V. (1998). Statistical Shape Analysis. Wiley, "
    "Chichester.",
    "Gill, Ritov and Dror": "Gill, D., Ritov, Y. and Dror, G. Is Pinocchio's nose long or his head small? "
    "Learning shape distances for classification.",
    "Ledoit and Wolf 2004": "Ledoit, O. and Wolf, M. (2004). A well-conditioned estimator for "
    "large-dimensional covariance matrices. Journal of Multivariate Analysis 88, 365–411.",
    "Pedregosa et al. 2011": "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in Python. Journal "
    "of Machine Learning Research 12, 2825–2830.",
    "Rohlf and Slice 1990": "Rohlf, F. J. and Slice, D. (1990). Extensions of the Procrustes method for the "
    "optimal superimposition of landmarks. Systematic Zoology 39, 40–59.",
    "Siegel and Benson 1982": "Siegel, A. and Benson, R. (1982). A robust comparison of biological shapes. "
    "Biometrics 38, 341–350.",
}


def methods_paragraph(
    data: Collection,
    evaluation: Evaluation,
    *,
    classifier: str,
    distances: str,
    label: str,
    group: str | None,
    generated: bool,
) -> str:
    specimens = counted(len(data.X), "generated specimen" if generated else "specimen")
    sentences = [
        f"We classified {specimens} into {len(data.classes)} classes ({label}) from {data.landmarks:,} "
        f"landmarks in {data.dimensions}D.",
        "Position, size and orientation were removed from the coordinates by Procrustes superimposition "
        "(Rohlf and Slice 1990; Dryden and Mardia 1998).",
        classifier,
        data.factor is not None and "Learning the Procrustes metric follows Gill, Ritov and Dror.",
        f"Accuracy was estimated on held-out specimens ({evaluation.scheme}), with every step of the "
        "classifier refitted in each fold.",
        data.groups is not None and f"Specimens that share a {group or 'group'} were held out together.",
        "We report balanced accuracy, the mean of the classes' recalls, with a 95% interval.",
        evaluation.p_value is not None
        and f"It was tested against chance with {counted(evaluation.permutations, 'permutation')}.",
        "Differences between class means are shown by least-squares and resistant fits (Siegel and Benson "
        "1982) and by thin-plate splines (Bookstein 1989).",
        "Canonical variates were cross-validated, with a shrunk covariance (Ledoit and Wolf 2004).",
        distances,
        f"We used shapelearn {__version__} with the random seed {data.seed}, on Python "
        f"{platform.python_version()}, NumPy {version('numpy')}, SciPy {version('scipy')} and scikit-learn "
        f"{version('scikit-learn')} (Pedregosa et al. 2011).",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def references(paragraph: str) -> list[str]:
    return [reference for citation, reference in _REFERENCES.items() if citation in paragraph]
