"""What a model file may hold: each kind of object, by its name in the file, with the fields that are kept.

This table is the format. To change a name, a field or a field's meaning, raise FORMAT_VERSION and have
`load_model` convert the older description; tests/data/models holds files of every version.
The code that applies a fitted object is part of its meaning, constants included, such as `members._SOFTNESS`,
`spans._SHORTEST` and the steps of sliding.
"""

from typing import NamedTuple

from shapelearn import preparation
from shapelearn._learning import members
from shapelearn._learning.calibration import Pool
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.committee import Committee
from shapelearn._learning.novelty import Novelty, Yardstick
from shapelearn._learning.provenance import Provenance
from shapelearn._learning.svc import ProcrustesSVC
from shapelearn._learning.svm import SupportVectorMachine
from shapelearn._metrics import FisherMetric, WhiteningMetric
from shapelearn._statistics import Shrunk, Target, Whitener
from shapelearn.kernels._internal import ShapeKernel

FORMAT_NAME = "shapelearn model"
FORMAT_VERSION = 1


class Kind(NamedTuple):
    type: type
    arguments: list[str]  # Of the constructor.
    learnt: list[str]  # The attributes that `fit` sets.


def _kind(type_: type, arguments: str, learnt: str = "") -> Kind:
    return Kind(type_, arguments.split(), learnt.split())


KINDS = {
    "ShapeClassifier": _kind(
        ShapeClassifier,
        "use_size preparation method priors approximate random_state",
        "classes_ _committee _steps _reference _codes _units _replicates _sizes _seed "
        "_approximated _provenance",
    ),
    "ProcrustesSVC": _kind(
        ProcrustesSVC,
        "metric kernel C gamma relative_gamma degree beta",
        "classes_ kernel_ machine_ specimens_",
    ),
    "FisherMetric": _kind(
        FisherMetric, "alpha diagonal restarts max_iter random_state", "metric_ ratio_ n_iter_ _dimensions"
    ),
    "WhiteningMetric": _kind(WhiteningMetric, "shrinkage", "metric_ _dimensions"),
    "SelectLandmarks": _kind(
        preparation.SelectLandmarks, "landmarks drop_missing", "input_shape_ landmarks_"
    ),
    "MatchHandedness": _kind(preparation.MatchHandedness, "", "input_shape_ mean_"),
    "EstimateMissing": _kind(preparation.EstimateMissing, "method", "input_shape_ mean_ noise_ components_"),
    "SlideSemilandmarks": _kind(
        preparation.SlideSemilandmarks, "curves sliders criterion", "input_shape_ mean_ sliders_"
    ),
    "Symmetrize": _kind(preparation.Symmetrize, "pairs", "input_shape_ partners_"),
    "RemoveAllometry": _kind(preparation.RemoveAllometry, "", "input_shape_ mean_ slope_ log_size_"),
    "Provenance": _kind(
        Provenance,
        "ids landmark_names fixed_landmarks wireframe scale y_axis group_column size_column curves",
    ),
    "Committee": _kind(
        Committee, "pole metric members shares pool priors threshold novelty group_correlation"
    ),
    "Pool": _kind(Pool, "sharpness weights power"),
    "Novelty": _kind(Novelty, "yardstick held_out"),
    "Yardstick": _kind(Yardstick, "whitener centres spreads"),
    "Discriminant": _kind(members.Discriminant, "machine"),
    "KernelMachines": _kind(members.KernelMachines, "space centre_preshapes centre_vectors kernels machines"),
    "ProcrustesSpace": _kind(members.ProcrustesSpace, "factor pole size_weight"),
    "WhitenedSpace": _kind(members.WhitenedSpace, "whitener"),
    "SpanSpace": _kind(members.SpanSpace, "pairs whitener"),
    "Kernel": _kind(members.Kernel, "kind gamma"),
    "Linear": _kind(members.Linear, "coefficients intercepts"),
    "Whitener": _kind(Whitener, "target rest scale"),
    "Target": _kind(Target, "columns inverse_roots scales"),
    "Shrunk": _kind(Shrunk, "basis gains"),
    "SupportVectorMachine": _kind(SupportVectorMachine, "support counts coefficients intercepts"),
    "ShapeKernel": _kind(ShapeKernel, "kind metric gamma degree beta pole"),
}
