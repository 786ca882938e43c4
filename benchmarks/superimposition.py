"""Whether a learnt superimposition puts more of the difference where generated faces truly differ."""

import numpy as np
import pandas as pd

import shapelearn as sl
from shapelearn._report import learnt_superimposition

SEEDS = 200


def shares(seed, wander, reverse):
    fits = learnt_superimposition(seed, wander, reverse=reverse)
    first, second = fits.pairs["Least squares"]
    resistant = np.stack([first, sl.resistant_fit(second, first)])
    return fits._replace(pairs=fits.pairs | {"Resistant fit": resistant}).shares


if __name__ == "__main__":
    print("| Fitted | Wander | Least squares | Learnt metric | Seeds in which that is more | Resistant fit |")
    print("| --- " + "| ---: " * 5 + "|")
    for reverse, name in (False, "Lighter onto heavier"), (True, "Heavier onto lighter"):
        for wander in 0, 0.15, 0.4:
            table = pd.DataFrame(shares(seed, wander, reverse) for seed in range(SEEDS))
            plain, learnt, resistant = table.to_numpy().T
            cells = (f"{each.mean():.0%}" for each in (plain, learnt, learnt > plain, resistant))
            print(f"| {name} | {wander} | {' | '.join(cells)} |")
