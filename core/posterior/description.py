"""What all the trials say once the clusters are known: the background, and each cluster's verdict and strength."""

from typing import NamedTuple

import numpy as np


class Description(NamedTuple):
    """Over all neurons, with NaN for those left out. `Result` has the shapes."""

    cluster_distinct: np.ndarray
    cluster_edge: np.ndarray
    cluster_loading: np.ndarray
    background_loading: np.ndarray
    variance_parts: np.ndarray
    cell_strength: np.ndarray
    cell_strength_interval: np.ndarray
    correlation: np.ndarray

    def population(self) -> dict[str, np.ndarray]:
        """The background in brief: each neuron's loading on its first factor, its share of all variance, its size."""
        loading = self.background_loading
        return {
            "population_loading": loading[:, 0] if loading.shape[1] else 0 * self.variance_parts[:, 0],
            "population_share": np.nanmean(self.variance_parts[:, 2]),
            "population_factors": np.array(loading.shape[1]),
        }


DESCRIBED = Description._fields[:-1]
