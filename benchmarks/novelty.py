"""Leave each ape species out in turn: how many of its skulls are called unknown, and how many known ones?"""

import numpy as np
from datasets import load
from sklearn.model_selection import RepeatedStratifiedKFold

import shapelearn as sl


def main():
    apes = load("apes")
    species = np.array([label.split("_")[0] for label in apes.y])
    print("| Left out | Called unknown, % | False alarms, % |\n| --- | ---: | ---: |")
    rows = []
    for name in np.unique(species):
        X, y, strangers = apes.X[species != name], apes.y[species != name], apes.X[species == name]
        shares = []
        for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0).split(X, y):
            model = sl.ShapeClassifier().fit(X[train], y[train])
            shares.append([np.mean(model.identify(new).verdict == "unknown") for new in (strangers, X[test])])
        rows.append(100 * np.mean(shares, axis=0))
        print("| {} | {:.1f} | {:.1f} |".format(name, *rows[-1]))
    print("| **Mean** | **{:.1f}** | **{:.1f}** |".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
