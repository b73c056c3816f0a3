import numpy as np

from cofire.worker.jobs.cluster_names import carry_over


def test_names_follow_their_neurons_or_go_to_the_notes():
    names = {str(k): {"name": name, "note": "seen"} for k, name in enumerate(("Reach", "Grasp", "Weak"), 1)}
    before = np.array([1, 1, 1, 1, 2, 2, 2, 3, 3, 0, -1])
    after = np.array([2, 2, 2, 0, 1, 1, 1, 0, 0, 1, -1])
    carried, notes = carry_over(names, "Day 1", before, after)
    assert carried == {"2": names["1"], "1": names["2"]}
    assert notes == "Day 1\nCluster 3 before the run was extended: Weak. seen"
