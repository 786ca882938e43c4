"""What later packages use of this one, beyond the names that are public."""

from shapelearn.preparation._faults import LEAST_SPECIMENS
from shapelearn.preparation._missing import EstimateMissing
from shapelearn.preparation._selection import SelectLandmarks
from shapelearn.preparation._summary import summarize
from shapelearn.preparation._tracks import checked_sliders

__all__ = ["LEAST_SPECIMENS", "EstimateMissing", "SelectLandmarks", "checked_sliders", "summarize"]
