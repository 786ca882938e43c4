from .contact_sheet import contact_sheet_page as contact_sheet_page
from .guides import guide_links as guide_links
from .narrative import Narrative as Narrative
from .pinocchio import pinocchio_figure as pinocchio_figure
from .prediction import prediction_report as prediction_report
from .shares import composition_report as composition_report
from .training import training_report as training_report
