"""The Fisher ratio by brute force."""

import shapelearn as sl


def fisher_ratio(X, y, Q):
    """Eq. 15 over eq. 13, from the public geometry."""
    grand = sl.procrustes_mean(X, metric=Q)
    within = between = 0
    for label in set(y):
        members = X[y == label]
        mean = sl.procrustes_mean(members, metric=Q)
        within += (sl.procrustes_distances(members, [mean], metric=Q) ** 2).sum()
        between += len(members) * sl.procrustes_distances([mean], [grand], metric=Q).item() ** 2
    return between / within
