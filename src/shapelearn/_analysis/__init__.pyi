from .mean_distances import class_distances as class_distances
