"""What sliding does to the held-out balanced error on mouse_outlines. Usage: python benchmarks/sliding.py"""

import numpy as np
from datasets import SHARED, fixed_folds, load
from scipy.interpolate import make_interp_spline
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict

import shapelearn as sl
from shapelearn.preparation import SelectLandmarks, SlideSemilandmarks

# Every tenth point of the closed outline is a fixed landmark.
CURVES = [[*range(start, start + 10), (start + 10) % 60] for start in range(0, 60, 10)]
PREPARATIONS = {
    "The 6 fixed landmarks alone": [SelectLandmarks(range(0, 60, 10))],
    "All 60 points, not slid": [],
    "Slid by bending energy": [SlideSemilandmarks(CURVES)],
    "Slid by Procrustes distance": [SlideSemilandmarks(CURVES, criterion="procrustes")],
}


def respaced(X, rng):
    """The same outlines, with the points between landmarks moved along them by up to one place."""
    result, places = X.copy(), np.arange(11)
    for specimen in result:
        for curve in CURVES:
            moved = places + rng.uniform(-1, 1) * np.sin(np.pi * places / 10)
            specimen[curve] = make_interp_spline(places, specimen[curve], k=1)(moved)
    return result


def main():
    if not SHARED.exists():
        print("Skipped: the fixed folds are in ../shared, which is absent.")
        return
    data = load("mouse_outlines")
    other = respaced(data.X, np.random.default_rng(0))
    print("| Points | Balanced error, % | Range over repeats | Change of shape on re-spacing |")
    print("| --- | ---: | ---: | ---: |")
    for name, steps in PREPARATIONS.items():
        model = sl.ShapeClassifier(preparation=steps)
        predictions = [cross_val_predict(model, data.X, data.y, cv=folds) for folds in fixed_folds(data)]
        errors = 100 * (1 - np.array([balanced_accuracy_score(data.y, labels) for labels in predictions]))
        model.fit(data.X, data.y)
        change = sl.procrustes_distances(model.prepare(data.X), model.prepare(other)).diagonal().mean()
        spread = f"{errors.min():.1f} to {errors.max():.1f}"
        print(f"| {name} | {errors.mean():.1f} | {spread} | {change:.3f} |", flush=True)


if __name__ == "__main__":
    main()
