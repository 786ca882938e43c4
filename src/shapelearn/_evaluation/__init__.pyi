from .cross_validation import evaluate as evaluate
from .damage import mostly_lacked as mostly_lacked
from .design import make_design as make_design
from .design import validatable_classes as validatable_classes
from .landmark_selection import select_landmarks as select_landmarks
from .result import Evaluation as Evaluation
from .result import LandmarkSelection as LandmarkSelection
