"""The HTML pages. Each is one file that works offline."""

from shapelearn._report.prediction import prediction_report
from shapelearn._report.training import training_report

__all__ = ["prediction_report", "training_report"]
